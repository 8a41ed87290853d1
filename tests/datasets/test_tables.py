import csv
import gzip
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from skgraph_al.datasets import extend_graph, read_tables

NODES = (
    "id,title,size,kind,secret\n"
    '007,"Café, red fox",1.5,fox,alpha\n'
    "7,red kite,1200.25,,alpha\n"
    "NA,grey fox café,,fox,beta\n"
    "x y,black kite,-3,kite,beta\n"
)
EDGES = "source,target\n007,7\n7,NA\n"
COLUMNS = {"text": "title", "number": "size", "label": "kind"}


def rewritten(text, separator, quoting=csv.QUOTE_MINIMAL):
    out = io.StringIO()
    csv.writer(out, delimiter=separator, quoting=quoting).writerows(csv.reader(io.StringIO(text)))
    return out.getvalue()


def with_header(text, change):
    header, _, body = text.partition("\n")
    return f"{change(header)}\n{body}"


SAVED_AS = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "Windows code page": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "Unicode text": lambda text: rewritten(text, "\t").encode("utf-16"),
    "old Mac lines": lambda text: text.replace("\n", "\r"),
    "semicolons": lambda text: rewritten(text, ";").replace(".", ","),
    "separator line": lambda text: "sep=;\n" + rewritten(text, ";"),
    "bars, all quoted": lambda text: rewritten(text, "|", csv.QUOTE_ALL),
    "title": lambda text: "Field notes,,\n\n" + text,
    "comments": lambda text: "# made on 7 May\n# 7 rows\n" + text,
    "empty rows": lambda text: text.replace("\n", "\n,,\n\n"),
    "empty columns": lambda text: text.replace("\n", ",,\n"),
    "capitals": lambda text: with_header(text, str.upper),
    "padded": lambda text: with_header(text, lambda header: header.replace(",", " , ")),
    "joined twice": lambda text: text + text.partition("\n")[0],
}


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


@pytest.fixture
def read(write):
    def read(nodes=NODES, edges=EDGES, **columns):
        edges = edges and write("edges.csv", edges)
        return read_tables(write("nodes.csv", nodes), edges, **{**COLUMNS, **columns})

    return read


def links(graph):
    return {
        (graph.ids[a], graph.ids[b])
        for a, b in zip(*graph.adjacency.nonzero(), strict=True)
        if a < b
    }


def assert_same(graph, clean):
    assert graph.nodes.fields == clean.nodes.fields
    assert (list(graph.ids), list(graph.labels)) == (list(clean.ids), list(clean.labels))
    assert links(graph) == links(clean)
    assert_array_equal(graph.features.toarray(), clean.features.toarray())
    assert graph.report.n_unknown_edges == 0


def test_a_clean_file(read):
    graph = read()
    assert list(graph.ids) == ["007", "7", "NA", "x y"]
    assert list(graph.labels) == ["fox", "", "fox", "kite"]
    assert links(graph) == {("007", "7"), ("7", "NA")}
    # café, fox, kite and red occur twice; the gap in the numbers gets their median.
    assert graph.features.shape == (4, 5)
    assert_allclose(graph.features.toarray()[:, -1], [1.5, 1200.25, 1.5, -3])
    assert graph.report.isolated_ids == ["x y"]


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_files_as_people_save_them(read, save):
    assert_same(read(save(NODES), save(EDGES)), read())


@pytest.mark.parametrize(
    "edges",
    [
        "007,7\n7,NA",
        "007 7\n7   NA \n",
        "# FromNodeId\tToNodeId\n007\t7\n7\tNA\n",
        "My links\nciting,cited\n007,7\n7,NA\n",
        ",a,b\n0,007,7\n1,7,NA\n",
        "year,To,From\n7,007,7\n7,7,NA\n",
        "007,7,0.5\n7,007,1\n7,NA,2\n",
        "source,target,tags\n007,7,a;b\n7,NA,c|d;e\n",
        "007 7 {'a':1,'b':2}\n7 NA {'a':1,'b':2}\n",
        "Links, all years\nciting,cited\n007,7\n7,NA\n",
        "007,7\n# second part\n7,NA\n",
    ],
)
def test_edges_with_any_header_or_none(read, edges):
    assert_same(read(edges=edges), read())


@pytest.mark.parametrize(
    ("edges", "source", "target"),
    [("May,cites,007,7\nJune,cites,7,NA\n", "3", "4"), (",0,1\n0,007,7\n1,7,NA\n", "0", "1")],
)
def test_edge_columns_given_by_number(read, edges, source, target):
    assert_same(read(edges=edges, source=source, target=target), read())


def test_ids_that_hold_another_separator(write):
    nodes, edges = write("n.csv", "id\ngi|1\ngi|2\n"), write("e.csv", "a,b\ngi|1,gi|2\n")
    assert links(read_tables(nodes, edges)) == {("gi|1", "gi|2")}


def test_what_had_to_be_assumed_is_reported(read, write):
    assert "columns 1 and 2 of 3" in str(read(edges="007,7,NA\n").report)
    edges = write("e.csv", "1,4\n")
    swallowed = write("n.tsv", 'id\tt\n1\t"Red\n2\tkite\n3\t5"\n4\tfox\n')
    assert "line 2: a quoted cell holds line" in str(read_tables(swallowed, edges).report)
    graph = read_tables(write("n.csv", "0\n1,red\n4,fox\n"), edges, id="1", header=False)
    assert "line 1 ('0') was taken for a title" in str(graph.report)


def test_words_in_indian_scripts_stay_whole(read):
    graph = read("id,title\n007,हिन्दी भाषा\n7,हिन्दी साहित्य\n", number=(), label=None)
    assert graph.features.shape == (2, 1)


def test_thai_is_cut_into_terms(read):
    # "I like cats", "this cat is black" and "the train is late": the first two share "cat".
    graph = read("id,title\n007,ฉันชอบแมว\n7,แมวตัวนี้สีดำ\nNA,รถไฟมาช้า\n", number=(), label=None)
    assert graph.features.toarray().tolist() == [[1], [1], [0]]


@pytest.mark.parametrize(
    "footer", ["(4 rows)\n", "Exported on 3 May,,,,\n", "\nSource: a survey, 2026\n# the end\n"]
)
def test_a_footer_is_not_a_node(read, footer):
    nodes = NODES.replace("x y", "xy")
    graph = read(nodes + footer)
    assert_same(graph, read(nodes))
    assert "was taken for a footer" in str(graph.report)


@pytest.mark.parametrize(
    ("nodes", "edges"),
    [
        ("id,kind\n007,a\n7,b\nNew York\n", "007,New York\n"),
        ("id,kind\nSan Jose,a\n7,b\nNew York,\n", "7,San Jose\n"),
        ("id,kind\n007,a\n7,b\nNew York,a\n", "007,7\n"),
        ("id,kind\n007,a\n7,b\nNew York,\n", "007,7\n"),
    ],
)
def test_a_last_node_is_not_a_footer(read, nodes, edges):
    assert read(nodes, edges, text=(), number=()).ids[-1] == "New York"


def test_long_tables_with_short_rows(read):
    rows = [f"{i},{i}.5" if i < 200 or (i % 7 == 0 and i > 500) else f"{i}" for i in range(600)]
    graph = read("\n".join(["id,size", *rows]), "0,1\n", text=(), label=None)
    expected = [i + 0.5 if "," in row else np.nan for i, row in enumerate(rows)]
    assert_array_equal(graph.nodes.numbers[:, 0], expected)
    with pytest.raises(ValueError, match="line 602: 'big'"):
        read("\n".join(["id,size", *rows, "x,big"]), "0,1\n", text=(), label=None)


def test_an_empty_number_column_is_kept(read):
    graph = read("id,size,more\n007,,1\n7,NA,2\n", text=(), number=["size", "more"], label=None)
    assert_array_equal(graph.features, [[0, 1], [0, 2]])


def test_timestamps_keep_their_seconds(read):
    graph = read("id,size\n007,1700000001\n7,1700000002\nNA,\n", text=(), label=None)
    assert graph.features[:, 0].tolist() == [1700000001, 1700000002, 1700000001.5]


def test_unused_columns_are_named_if_experts_would_see_only_ids(read):
    assert "'title', 'size', 'secret'" in str(read(text=(), number=()).report)


def test_gzip_and_parquet(read, write, tmp_path):
    frame = pd.read_csv(io.StringIO(NODES), dtype={"id": str}, keep_default_na=False, na_values="")
    frame.to_parquet(tmp_path / "nodes.parquet")
    edges = write("edges.csv.gz", gzip.compress(EDGES.encode()))
    assert_same(read_tables(tmp_path / "nodes.parquet", edges, **COLUMNS), read())


def test_parquet_with_typed_ids_and_a_column_of_vectors(tmp_path):
    nodes, edges = tmp_path / "n.parquet", tmp_path / "e.parquet"
    pd.DataFrame({"id": [1, 2**60], "vector": [[1.0, 2.0], [3.0, 4.0]]}).to_parquet(nodes)
    pd.DataFrame({"a": [1.0], "b": [2**60]}).to_parquet(edges)
    graph = read_tables(nodes, edges, number="vector")
    assert links(graph) == {("1", str(2**60))}
    assert_array_equal(graph.features, [[1, 2], [3, 4]])


def test_only_named_columns_become_features(read):
    other = NODES.replace("alpha", "gamma delta").replace(",fox,", ",kite,")
    assert_array_equal(read(other, show="secret").features.toarray(), read().features.toarray())
    assert read(category="secret").features.shape[1] == read().features.shape[1] + 2
    assert read(text=(), number=()).features == "structure"


def test_a_range_of_numbers_passes_over_the_label_and_the_id(read):
    graph = read("a,id,kind,b\n1,7,0,2\n3,007,1,4\n", text=(), number="a:b")
    assert_array_equal(graph.features, [[1, 2], [3, 4]])


def test_weights_and_embeddings(read, tmp_path):
    np.save(tmp_path / "vectors.npy", vectors := np.arange(8.0).reshape(4, 2))
    options = {"text": (), "number": (), "embeddings": tmp_path / "vectors.npy"}
    graph = read(edges="a;w;b\n007;0,5;7\n", weight="w", **options)
    assert graph.adjacency[0, 1] == 0.5
    assert_array_equal(graph.features, vectors)


def test_the_report(read):
    graph = read(NODES + "7,red kite,1200.25,,other\n", EDGES + "07,7\n7,7\nz,q\n")
    report = graph.report
    assert (report.duplicate_ids, report.unknown_ids) == (["7"], ["07", "z", "q"])
    assert (report.n_unknown_edges, report.n_self_loops, len(graph.ids)) == (2, 1, 4)
    assert "'07' is not the node" in str(report)
    assert "windows-1252" in str(read(NODES.encode("cp1252")).report)


def test_without_edges_nodes_are_linked_with_those_like_them(read):
    nodes = "id,title\n" + "".join(f"{w}{i},{w}\n" for w in ("fox", "kite", "elk") for i in (1, 2))
    graph = read(nodes + "odd,unique\n", None, number=(), label=None, n_neighbors=2)
    assert links(graph) == {("fox1", "fox2"), ("kite1", "kite2"), ("elk1", "elk2")}


def test_a_graph_grows(read, write):
    more = write("more.csv", "id,title,size\n7,changed,0\nnew,black fox,2\n")
    grown = extend_graph(read(), more, write("more_edges.csv", "new,007\n007,7\n"))
    assert list(grown.ids) == ["007", "7", "NA", "x y", "new"]
    assert links(grown) == {("007", "7"), ("7", "NA"), ("007", "new")}
    assert (grown.nodes.fields["title"][1], grown.adjacency.max()) == ("red kite", 1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"text": "kind"}, "would read the answers off it"),
        ({"text": "titel"}, "no column 'titel'; it has 'id', 'title'"),
        ({"nodes": "1,fox\n2,kite\n3,elk", "id": "1"}, "has no header"),
        ({"nodes": ""}, "nodes.csv is empty"),
        ({"nodes": NODES.partition("\n")[0]}, "has no nodes"),
        ({"nodes": b"PK\x03\x04\x14\x00\x00"}, "not text"),
        ({"nodes": NODES + "7,other,1,,\n"}, "line 6 has the duplicate id '7'.*line 3"),
        ({"nodes": NODES + ",fox,1,,\n"}, "line 6 has no id"),
        ({"nodes": NODES + "9,red, fox,1,fox,beta\n"}, "line 6 has 6 cells"),
        ({"nodes": NODES + "9,red, 1,2,fox,\n"}, "line 6 has 6 cells"),
        ({"nodes": "id,t\n1,an id for text\n", "text": "text"}, "no column 'text'; it has 'id'"),
        ({"edges": "007 7 NA 7\n7 NA\n"}, "like an adjacency matrix or list"),
        ({"nodes": NODES + '9,"red fox,1,,\n10,kite,1,,\n'}, "line 6: a cell starts with a quot"),
        ({"nodes": NODES + "9,fox,big,,\n"}, "line 6: 'big' in 'size' is not a number"),
        ({"nodes": NODES + "9,fox,1e99,,\n"}, "line 6: the number in 'size' is too large"),
        ({"nodes": "id;title;size;kind\n7;ab;1,234\n007;ab;5"}, "may be 1234 or 1.234"),
        ({"edges": "source,target\n1,2\n"}, "No edge joins two known nodes"),
        ({"nodes": NODES + "Total,,1198.75,,\n"}, "line 6 looks like a row of totals"),
        ({"edges": "source,target\n"}, "has no edges"),
        ({"edges": EDGES + "7\n"}, "line 4 has only one end"),
        ({"edges": "n,a,b\n7,7,007\n"}, "Say which two"),
        ({"edges": "a,b,w\n7,007,-1\n", "weight": "w"}, "line 2: the weight"),
        ({"edges": None, "text": (), "number": ()}, "no edges and no features"),
        ({"embeddings": np.ones((3, 2))}, "one row for each of the 4 rows"),
    ],
)
def test_bad_input_names_its_cause(read, change, message):
    with pytest.raises(ValueError, match=message):
        read(**change)


CELLS = (
    st.text(st.characters(exclude_categories=["Cs", "Cc"]), min_size=1).map(str.strip).filter(bool)
)


@given(ids=st.lists(CELLS, min_size=2, max_size=5, unique=True), separator=st.sampled_from(",;\t"))
def test_any_ids_are_kept(tmp_path_factory, ids, separator):
    folder = tmp_path_factory.getbasetemp()
    tables = {"n.csv": [["id"], *zip(ids)], "e.csv": [["source", "target"], ids[:2]]}
    for name, rows in tables.items():
        with (folder / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, delimiter=separator).writerows(rows)
    graph = read_tables(folder / "n.csv", folder / "e.csv")
    assert (list(graph.ids), links(graph)) == (ids, {tuple(ids[:2])})


def test_real_tables(data_dir):
    m10, cora, email = (data_dir / "raw" / name for name in ("m10", "cora_linqs", "email_eu_core"))
    graph = read_tables(m10 / "nodes.csv", m10 / "edges.csv")
    assert (len(graph.ids), graph.adjacency.nnz // 2) == (10_310, 5688)
    assert len(graph.report.isolated_ids) == 10_310 - 4548
    columns = {"id": "1", "number": "2:1434", "label": "1435", "header": False}
    graph = read_tables(cora / "cora.content", cora / "cora.cites", **columns)
    assert (graph.features.shape, graph.adjacency.nnz // 2) == ((2708, 1433), 5278)
    files = email / "email-Eu-core-department-labels.txt", email / "email-Eu-core.txt"
    graph = read_tables(*files, id="node", label="label")
    assert (graph.adjacency.nnz // 2, len(set(graph.labels))) == (16_064, 42)
