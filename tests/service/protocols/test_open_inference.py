import gzip
import json
import struct
import zlib

import numpy as np
import pytest

from tests.service.protocols.samples import MATRIX, RECORDS, fit, native, numeric_table

BOTH = [{"name": "predict"}, {"name": "decision_function"}]
LENGTH = "Inference-Header-Content-Length"
FLAT = np.ravel(MATRIX).tolist()


def tensor(data=FLAT, shape=(4, 3), datatype="FP64", name="x", **others):
    return {"name": name, "shape": shape, "datatype": datatype, "data": data, **others}


def sized(size, shape=(4, 3), datatype="FP64", name="x"):
    return tensor(None, shape, datatype, name, parameters={"binary_data_size": size})


def infer(api, ref, *inputs, raw=None, **fields):
    header = json.dumps({"inputs": inputs, **fields}).encode()
    headers = {} if raw is None else {LENGTH: str(len(header))}
    return api.post(f"/v2/models/{ref}/infer", content=header + (raw or b""), headers=headers)


def arrays(reply):
    assert reply.status_code == 200, reply.text
    outputs = reply.json()["outputs"]
    return {each["name"]: np.reshape(each["data"], each["shape"]).tolist() for each in outputs}


def refusal(reply, status=400):
    assert (reply.status_code, reply.headers["Content-Type"]) == (status, "application/json")
    assert list(reply.json()) == ["error"]
    return reply.json()["error"]


def test_the_reply_names_the_version_and_repeats_the_id(api, numeric, numeric_answer):
    labels = {"name": "predict", "datatype": "INT64", "shape": [4]}
    assert infer(api, numeric, tensor(), id="42").json() == {
        "model_name": numeric,
        "model_version": "1",
        "id": "42",
        "outputs": [labels | {"data": numeric_answer["predict"]}],
    }


@pytest.mark.parametrize(
    "inputs",
    [
        [tensor()],
        [tensor(MATRIX)],
        [tensor(np.reshape(MATRIX, (4, 3, 1)).tolist(), (4, 3, 1))],
        [tensor([int(value) for value in FLAT], datatype="INT8")],
        [tensor([str(value) for value in FLAT], datatype="BYTES")],
        [tensor([row[at] for row in MATRIX], [4], name="abc"[at]) for at in (2, 0, 1)],
        [tensor([row[at] for row in MATRIX], [4, 1], name="abc"[at]) for at in (2, 0, 1)],
    ],
)
def test_each_layout_gives_the_native_answer(api, numeric, numeric_answer, inputs):
    assert arrays(infer(api, numeric, *inputs, outputs=BOTH)) == numeric_answer


@pytest.mark.parametrize(
    ("datatype", "code"),
    [
        *[("FP16", "e"), ("FP32", "f"), ("FP64", "d")],
        *[("UINT8", "B"), ("UINT16", "H"), ("UINT32", "I"), ("UINT64", "Q")],
        *[("INT8", "b"), ("INT16", "h"), ("INT32", "i"), ("INT64", "q")],
    ],
)
def test_each_datatype_is_read_from_bytes(api, numeric, datatype, code):
    row = [2, 0, 1] if code.isupper() else [2, -1, 1]
    raw = struct.pack(f"<3{code}", *row)
    reply = infer(api, numeric, sized(len(raw), (1, 3), datatype), raw=raw, outputs=BOTH)
    assert arrays(reply) == native(api, numeric, [row])


def test_a_column_of_booleans_is_a_bool_tensor(api):
    name = fit(api, {"rows": [[False], [True]], "labels": ["off", "on"]}, algorithm="knn", k=1)
    as_bytes = infer(api, name, sized(2, [2], "BOOL"), raw=b"\1\0")
    as_json = infer(api, name, tensor([True, False], [2], "BOOL"))
    assert arrays(as_bytes) == arrays(as_json) == {"predict": ["on", "off"]}


def test_bfloat16_is_the_upper_half_of_a_float32(api, numeric, numeric_answer):
    raw = b"".join(struct.pack("<f", value)[2:] for value in FLAT)
    reply = infer(api, numeric, sized(24, datatype="BF16"), raw=raw, outputs=BOTH)
    assert arrays(reply) == numeric_answer


def test_null_and_nan_are_missing_values(api, numeric):
    expected = native(api, numeric, [[1, None, 2]])
    for given in (
        tensor([1, None, 2], [1, 3]),
        tensor([1, None, 2], [3], "INT32"),
        tensor([1, np.nan, 2], [1, 3]),
    ):
        assert arrays(infer(api, numeric, given, outputs=BOTH)) == expected


def test_nan_is_missing_in_a_lone_row_of_named_columns(api, numeric):
    columns = [sized(8, [1], name=name) for name in "cba"]
    reply = infer(api, numeric, *columns, raw=struct.pack("<3d", 2, np.nan, 1), outputs=BOTH)
    assert arrays(reply) == native(api, numeric, [[1, None, 2]])


def test_json_and_binary_mix_in_both_directions(api, mixed):
    expected = native(api, mixed, RECORDS[:1])
    reply = infer(
        api,
        mixed,
        sized(7, [1], "BYTES", "colour"),
        tensor([0.5], [1], name="weight"),
        sized(4, [1], "FP32", "length"),
        raw=b"\3\0\0\0red" + struct.pack("<f", -1.5),
        parameters={"binary_data_output": True},
        outputs=[
            {"name": "predict_proba"},
            {"name": "decision_function", "parameters": {"binary_data": False}},
            {"name": "predict"},
        ],
    )
    length = int(reply.headers[LENGTH])
    outputs, raw = json.loads(reply.content[:length])["outputs"], reply.content[length:]
    assert [list(struct.unpack("<3d", raw[:24]))] == expected["predict_proba"]
    assert [outputs[1]["data"]] == expected["decision_function"]
    assert raw[24:] == b"\5\0\0\0apple"


@pytest.mark.parametrize(
    ("labels", "datatype", "sent"),
    [
        ((False, True), "BOOL", (False, True)),
        ((0.5, 2), "FP64", (0.5, 2.0)),
        (("01", "1"), "BYTES", ("01", "1")),
    ],
)
def test_labels_keep_their_type(api, numeric_answer, labels, datatype, sent):
    (output,) = infer(api, fit(api, numeric_table(labels)), tensor()).json()["outputs"]
    assert output["datatype"] == datatype
    assert output["data"] == [sent[label == 7] for label in numeric_answer["predict"]]


@pytest.mark.parametrize("fields", [{"algorithm": "knn"}, {"probability": True}])
def test_a_two_class_decision_function_is_positive_for_the_second_class(api, fields):
    name = fit(api, numeric_table(), **fields)
    got = arrays(infer(api, name, tensor(), outputs=[*BOTH, {"name": "predict_proba"}]))
    assert [7 if value > 0 else 3 for value in got["decision_function"]] == got["predict"]
    assert [(3, 7)[np.argmax(row)] for row in got["predict_proba"]] == got["predict"]
    assert np.sum(got["predict_proba"], axis=1) == pytest.approx([1] * 4)


def test_a_list_column_is_a_tensor_of_its_width(api):
    table = numeric_table()
    rows = [{"vector": row, "kind": "xy"[row[2] > 0]} for row in table["rows"]]
    name = fit(api, {"rows": rows, "labels": table["labels"]})
    assert api.get(f"/v2/models/{name}").json()["inputs"] == [
        {"name": "vector", "datatype": "FP64", "shape": [-1, 3]},
        {"name": "kind", "datatype": "BYTES", "shape": [-1]},
    ]
    inputs = tensor(name="vector"), tensor(["x"] * 4, [4], "BYTES", "kind")
    expected = native(api, name, [[row, "x"] for row in MATRIX])
    assert arrays(infer(api, name, *inputs, outputs=BOTH)) == expected


def test_warnings_come_as_a_parameter(api, mixed):
    reply = infer(api, mixed, tensor(["mauve", "0", "0"], [1, 3], "BYTES"))
    assert "mauve" in reply.json()["parameters"]["warnings"]


@pytest.mark.parametrize(
    ("encoding", "pack"), [("gzip", gzip.compress), ("deflate", zlib.compress)]
)
def test_bodies_are_compressed_both_ways(api, numeric, numeric_answer, encoding, pack):
    body = pack(json.dumps({"inputs": [tensor()], "outputs": BOTH}).encode())
    headers = {"Content-Encoding": encoding, "Accept-Encoding": encoding}
    reply = api.post(f"/v2/models/{numeric}/infer", content=body, headers=headers)
    assert reply.headers["Content-Encoding"] == encoding
    assert arrays(reply) == numeric_answer


def test_metadata_describes_the_tensors(api, numeric):
    assert api.get(f"/v2/models/{numeric}/versions/2").json() == {
        "name": numeric,
        "versions": ["1", "2"],
        "platform": "analogizer",
        "inputs": [{"name": "input-0", "datatype": "FP64", "shape": [-1, 3]}],
        "outputs": [
            {"name": "predict", "datatype": "INT64", "shape": [-1]},
            {"name": "decision_function", "datatype": "FP64", "shape": [-1]},
        ],
    }
    assert numeric in api.get("/v2/models").json()["models"]


@pytest.mark.parametrize(
    ("inputs", "raw", "cause"),
    [
        ([], None, "'inputs'"),
        ([tensor(shape=[5, 3])], None, "has 12 values, but the shape [5, 3] takes 15"),
        ([tensor(shape=[3, 4])], None, "3"),
        ([tensor(shape=[-1, 3])], None, "inputs.0.shape.0"),
        ([tensor([], [0, 3])], None, "at least one row"),
        ([tensor([], [10**9, 0])], None, "rows are empty"),
        ([tensor([[1, 2], [3, 4, 5, 6]], [2, 3])], None, "not nested as its shape"),
        ([tensor(datatype="FP128")], None, "FP128"),
        ([tensor([1, "2", 3], [1, 3])], None, "'2' at element 1"),
        ([tensor([1, 2.5, 3], [1, 3], "INT32")], None, "2.5 at element 1"),
        ([tensor([1, 2, 300], [1, 3], "UINT8")], None, "300 at element 2"),
        ([tensor([1, 2, 3], [1, 3], "BYTES")], None, "not a BYTES value"),
        ([tensor(["1", "two", "3"], [1, 3], "BYTES")], None, "'two'"),
        ([tensor("text")], None, "not a list"),
        ([tensor(None)], None, "either 'data' or"),
        ([tensor(), tensor()], None, "given twice"),
        ([tensor([1], [1], name="a")], None, "'b', 'c'"),
        ([tensor([1], [1], name="a"), tensor([1, 2], [2], name="b")], None, "same length"),
        ([sized(96)], None, "only 0 bytes are left"),
        ([sized(96)], bytes(90), "only 90 bytes are left"),
        ([sized(96)], bytes(100), "100 bytes follow the JSON"),
        ([sized(48)], bytes(48), "has 48 bytes, but the shape [4, 3] of FP64 takes 96"),
        ([sized(24, [1, 3])], struct.pack("<3d", 1, np.inf, 3), "'b'"),
        ([sized(6, [1, 3], "BYTES")], b"\2\0\0\0ab", "not the 3 elements"),
        ([sized(6, [1], "BYTES")], b"\xff\0\0\0ab", "not the 1 elements"),
        ([sized(5, [1], "BYTES")], b"\1\0\0\0\xff", "not UTF-8"),
    ],
)
def test_a_wrong_input_is_refused_with_its_cause(api, numeric, inputs, raw, cause):
    assert cause in refusal(infer(api, numeric, *inputs, raw=raw))


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ({"name": "labels"}, "predict, decision_function"),
        ({"name": "predict_proba"}, '"probability": true'),
        ({"name": "predict", "parameters": {"classification": 2}}, "classification"),
    ],
)
def test_a_wrong_output_is_refused_with_its_cause(api, numeric, output, cause):
    assert cause in refusal(infer(api, numeric, tensor(), outputs=[output]))


@pytest.mark.parametrize("length", ["-1", "0", "many", "3", "9" * 5000])
def test_a_wrong_header_length_is_refused(api, numeric, length):
    reply = api.post(f"/v2/models/{numeric}/infer", content=b"{}", headers={LENGTH: length})
    assert LENGTH in refusal(reply)


def test_what_does_not_exist_gets_the_protocol_s_error(api, numeric):
    assert "absent" in refusal(infer(api, "absent", tensor()), 404)
    assert "version 9" in refusal(infer(api, f"{numeric}/versions/9", tensor()), 404)
    assert "POST" in refusal(api.get(f"/v2/models/{numeric}/infer"), 405)
