"""The optimiser."""

import torch


class Adam:
    """torch's fused Adam kernel, called directly.

    On a small graph `torch.optim.Adam` triples the time of a step, and it takes a second to import.
    """

    def __init__(self, parameters: list[torch.Tensor], rate: float, weight_decay: float) -> None:
        self._weights = [parameter.detach() for parameter in parameters]
        self._rate, self._weight_decay = rate, weight_decay
        self._means = [torch.zeros_like(p) for p in parameters]
        self._squares = [torch.zeros_like(p) for p in parameters]
        self._n_steps = 0
        self._step = torch.zeros((), dtype=torch.float32, device=parameters[0].device)

    def step(self, gradients: tuple[torch.Tensor, ...], rate: float | None = None) -> None:
        """Move the parameters, at `rate` if one is given for this step."""
        self._n_steps += 1
        torch._fused_adam_(
            self._weights,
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
