"""Parquet tables, which need the optional pyarrow."""

from pathlib import Path

from skgraph_al._tables import FilePath, Table


def is_parquet(path: FilePath) -> bool:
    """Whether the file's name says that it is Parquet."""
    return Path(path).suffix.lower() in (".parquet", ".pq")


def read_parquet(path: FilePath) -> Table:
    """Return the table in a Parquet file. Only the columns that are used get converted."""
    try:
        import pyarrow as pa
        import pyarrow.parquet as pq
    except ImportError as error:
        raise ImportError("Reading Parquet needs pyarrow: install the `parquet` extra.") from error

    name = Path(path).name
    with Path(path).expanduser().open("rb") as file:
        try:
            table = pq.ParquetFile(file).read()
        except (pa.ArrowException, OSError) as error:
            raise ValueError(f"{name} is not a whole Parquet file: {error}") from error
    rows = range(1, table.num_rows + 1)
    return Table(name, table.column_names, lambda i: table.column(i).to_pylist(), rows, "row")
