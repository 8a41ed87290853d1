"""Parquet tables, which need the optional pyarrow."""

from pathlib import Path
from typing import Any

from skgraph_al._extras import require_extra
from skgraph_al._memory import require_memory
from skgraph_al._tables import FilePath, Table


def is_parquet(path: FilePath) -> bool:
    """Whether the file's name says that it is Parquet."""
    return Path(path).suffix.lower() in (".parquet", ".pq")


def read_parquet(path: FilePath) -> Table:
    """Return the table in a Parquet file. Only the columns that are used get converted."""
    require_extra("parquet", "Reading Parquet", "pyarrow")
    import pyarrow as pa
    import pyarrow.parquet as pq

    name = Path(path).name
    with Path(path).expanduser().open("rb") as file:
        try:
            stored = pq.ParquetFile(file)
            groups = map(stored.metadata.row_group, range(stored.num_row_groups))
            require_memory(sum(group.total_byte_size for group in groups), f"Reading {name}")
            table = stored.read()
        except (pa.ArrowException, OSError) as error:
            raise ValueError(f"{name} is not a whole Parquet file: {error}") from error
    rows = range(1, table.num_rows + 1)
    return Table(name, table.column_names, lambda i: _values(table.column(i)), rows, "row")


def _values(column: Any) -> Any:
    """Return numbers and equally long lists of them as an array, and anything else as a list."""
    import pyarrow as pa
    import pyarrow.compute as pc

    cells, shape = column, [len(column)]
    is_list = hasattr(column.type, "value_field") and not pa.types.is_map(column.type)
    if is_list and not column.null_count and len(pc.unique(pc.list_value_length(column))) == 1:
        cells, shape = pc.list_flatten(column), [len(column), len(column[0])]
    # NumPy would make floats of whole numbers with a gap, and so change long ids.
    if pa.types.is_floating(cells.type) or (
        pa.types.is_integer(cells.type) and not cells.null_count
    ):
        return cells.to_numpy().reshape(shape)
    return column.to_pylist()
