import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal

from skgraph_al.datasets import read_graph_file, save_npz

GRAPHML = """<?xml version="1.0" encoding="UTF-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
  <key id="t" for="node" attr.name="title" attr.type="string"/>
  <key id="k" for="node" attr.name="kind" attr.type="int"><default>2</default></key>
  <key id="w" for="edge" attr.name="weight" attr.type="double"><default>1</default></key>
  <graph edgedefault="directed">
    <node id="007"><data key="t">red fox</data><data key="k">1</data></node>
    <node id="7"><data key="t">grey fox</data></node>
    <node id="7"><data key="t">grey fox</data></node>
    <node id="8"/>
    <edge source="007" target="7"><data key="w">2.5</data></edge>
    <edge source="7" target="ghost"/>
  </graph>
</graphml>"""
GML = """graph [
  node [ id 0 label "Zoë" ] node [ id 1 label "007" ] node [ id 2 label "c" ]
  edge [ source 0 target 1 ] edge [ source 1 target 0 ]
]"""


@pytest.mark.parametrize("namespace", [' xmlns="http://graphml.graphdrawing.org/xmlns"', "none"])
def test_graphml(tmp_path, namespace):
    (path := tmp_path / "a.GraphML").write_text(GRAPHML.replace(namespace, ""))
    graph = read_graph_file(path, text="title", label="kind", weight="weight")
    assert (list(graph.ids), list(graph.labels)) == (["007", "7", "8"], ["1", "2", "2"])
    assert_array_equal(graph.adjacency.toarray()[0], [0, 2.5, 0])
    report = graph.report
    assert (report.duplicate_ids, report.unknown_ids, report.isolated_ids) == (
        ["7"],
        ["ghost"],
        ["8"],
    )


def test_gml_with_a_repeated_edge_and_an_attribute_as_id(tmp_path):
    (path := tmp_path / "a.gml").write_text(GML, encoding="utf-8-sig")
    graph = read_graph_file(path, id="label")
    assert list(graph.ids) == ["Zoë", "007", "c"]
    assert_array_equal(graph.adjacency.toarray()[0], [0, 1, 0])


def test_npz_labels_are_used_only_on_request(tmp_path, toy):
    save_npz(path := tmp_path / "toy.npz", toy)
    graph = read_graph_file(path)
    assert set(graph.labels) == {""}
    assert (graph.adjacency != toy.adjacency).nnz == (graph.features != toy.features).nnz == 0
    assert_array_equal(read_graph_file(path, label="labels").labels.astype(int), toy.labels)


def test_a_matrix_saved_by_scipy(tmp_path):
    sp.save_npz(path := tmp_path / "a.npz", sp.csr_array(np.eye(3, k=1)))
    graph = read_graph_file(path)
    assert (list(graph.ids), graph.adjacency.nnz, graph.features) == (
        ["0", "1", "2"],
        4,
        "structure",
    )


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.gml", GML[:-20], "Cannot read a.gml"),
        ("a.gml", GML.replace("id 2", "id 1"), "duplicated"),
        ("a.graphml", GRAPHML[:-20], "Cannot read a.graphml"),
        ("a.graphml", "<html/>", "0 GraphML graphs"),
        ("a.npz", "text", "not an .npz file"),
        ("a.json", "{}", "not a graph file"),
    ],
    ids=range(6),
)
def test_bad_files(tmp_path, name, text, message):
    (tmp_path / name).write_text(text, encoding="utf-8")
    with pytest.raises(ValueError, match=message):
        read_graph_file(tmp_path / name)


def test_real_gml(data_dir):
    for name, size in {"polbooks": (105, 441, 3), "football": (115, 613, 12)}.items():
        graph = read_graph_file(data_dir / "raw" / "gml" / f"{name}.gml", label="value")
        assert (len(graph.ids), graph.adjacency.nnz // 2, len(set(graph.labels))) == size
