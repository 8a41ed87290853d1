"""The optimiser."""

import torch


class Adam:
    """torch's fused Adam kernel. On a small graph its optimiser class costs more than the step."""

    def __init__(self, parameters: list[torch.Tensor], rate: float, weight_decay: float) -> None:
        self._parameters, self._rate, self._weight_decay = parameters, rate, weight_decay
        self._means = [torch.zeros_like(p) for p in parameters]
        self._squares = [torch.zeros_like(p) for p in parameters]
        self._n_steps = 0
        self._step = torch.zeros((), dtype=torch.float32, device=parameters[0].device)

    def step(self, gradients: tuple[torch.Tensor, ...], rate: float | None = None) -> None:
        """Move the parameters, at `rate` if one is given for this step."""
        self._n_steps += 1
        with torch.no_grad():
            torch._fused_adam_(
                self._parameters,
                # The kernel reads memory in order, whatever a tensor's strides say.
                [gradient.contiguous() for gradient in gradients],
                self._means,
                self._squares,
                [],
                [self._step.fill_(self._n_steps)] * len(gradients),
                lr=self._rate if rate is None else rate,
                beta1=0.9,
                beta2=0.999,
                weight_decay=self._weight_decay,
                eps=1e-8,
                amsgrad=False,
                maximize=False,
            )
