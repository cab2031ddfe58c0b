"""diff --pair-by values, and the causes and metrics of a pair in another layout."""

import shlex

import numpy as np
import pytest
from program import report, run

RANDOM = np.random.default_rng(7)


def normal(*shape):
    return RANDOM.standard_normal(shape, np.float32)


def four_bits(array):
    step = np.abs(array).max() / 7
    return np.round(array / step) * step


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def diff(a, b, *options, status=0):
    np.savez("a.npz", **a)
    np.savez("b.npz", **b)
    return report("diff", "a.npz", "b.npz", *options, status=status)


def paired(a, b, *options, status=0):
    return diff(a, b, "--pair-by=values", *options, status=status)


def mapping(found):
    return {row["path"]: row["b_path"] for row in found["tensors"] if "b_path" in row}


def statuses(found):
    return {row["path"]: row["status"] for row in found["tensors"]}


def require_working_recipe(found, b):
    options = [f"--rename={rule}" for rule in found["renames"]]
    run("convert", "a.npz", *options, *shlex.split(" ".join(found["edits"])), "-o", "c.npz")
    converted = np.load("c.npz")
    assert set(converted) == set(b)
    assert all(np.array_equal(converted[name], b[name]) for name in b)


def transformer(layers=12):
    """The same weights under Hugging Face's names, and the names that llama.cpp gives them."""
    weights = {"model.embed_tokens.weight": normal(50, 32), "lm_head.weight": normal(50, 32)}
    names = {"model.embed_tokens.weight": "token_embd.weight", "lm_head.weight": "output.weight"}
    parts = {f"self_attn.{x}_proj": (f"attn_{x}", normal) for x in "qkv"} | {
        f"mlp.{x}_proj": (f"ffn_{x}", normal) for x in ["gate", "up", "down"]}
    for layer in range(layers):
        for part, (other, make) in parts.items():
            weights[f"model.layers.{layer}.{part}.weight"] = make(32, 32)
            names[f"model.layers.{layer}.{part}.weight"] = f"blk.{layer}.{other}.weight"
        weights[f"model.layers.{layer}.input_layernorm.weight"] = 1 + normal(32) / 100
        names[f"model.layers.{layer}.input_layernorm.weight"] = f"blk.{layer}.attn_norm.weight"
    return weights, names


def test_a_model_pairs_through_four_bits_with_few_rules():
    weights, names = transformer()
    ported = {names[name]: four_bits(value) if value.ndim == 2 else value
              for name, value in reversed(weights.items())}
    found = paired(ported, weights, "--max-rel-l2=0.3")
    assert mapping(found) == {new: old for old, new in names.items()}
    assert len(found["renames"]) == 5 and not found["edits"]
    run("diff", "a.npz", "b.npz", "--max-rel-l2=0.3", *[f"--rename={x}" for x in found["renames"]])


def test_the_printed_command_turns_a_into_b():
    weights, names = transformer(3)
    ported = {names[name]: value.T if "mlp" in name else value for name, value in weights.items()}
    found = paired(ported, weights)
    assert len(found["edits"]) == 3
    text = run("diff", "a.npz", "b.npz", "--pair-by=values").stdout.decode()
    command = text[text.index("tenvert convert"):text.index("converted.safetensors")]
    run(*shlex.split(command.replace("\\\n", ""))[1:], "c.safetensors")
    run("diff", "c.safetensors", "b.npz")


@pytest.mark.parametrize("shape, change", [
    ((40, 30), lambda x: x.T),
    ((30, 30), lambda x: x.T),
    ((8, 3, 5, 5), lambda x: x.transpose(2, 3, 1, 0)),
    ((6, 6, 1, 1), lambda x: x.transpose(2, 3, 1, 0)),
    ((6, 1, 3, 3), lambda x: x.transpose(2, 3, 0, 1)),
    ((24,), lambda x: x.reshape(1, 24, 1)),
    ((), lambda x: x.reshape(1)),
    ((24, 10), lambda x: x.T.reshape(10, 4, 6)),
    ((10, 4, 6), lambda x: x.reshape(10, 24).T),
    ((8, 3, 5, 7), lambda x: x.transpose(3, 0, 2, 1).reshape(56, 15)),
    ((64, 20), lambda x: x.reshape(4, 2, 8, 20).swapaxes(1, 2).reshape(64, 20)),
    ((64, 20), lambda x: x.reshape(4, 2, 8, 20).swapaxes(1, 2).reshape(64, 20).T),
    ((20, 64), lambda x: x.T.reshape(4, 2, 8, 20).swapaxes(1, 2).reshape(64, 20)),
    ((64, 20), lambda x: x.reshape(4, 8, 2, 20).swapaxes(1, 2).reshape(64, 20)),
])
def test_layouts(shape, change):
    b = {"w": normal(*shape), "v": normal(*shape), "same": normal(3)}
    a = {"x=[0]": change(b["v"]), "y*": change(b["w"]), "same": b["same"]}
    found = paired(a, b)
    assert mapping(found) == {"x=[0]": "v", "y*": "w"}
    assert found["tensors"][0]["a"]["shape"] == list(a["x=[0]"].shape)
    require_working_recipe(found, b)


@pytest.mark.parametrize("seed", range(8))
def test_the_recipe_holds_for_any_names(seed):
    random = np.random.default_rng(seed)

    def names(words):
        made = {"".join(random.choice(words, random.integers(1, 5))) for _ in range(30)}
        return list(random.permutation(sorted(made)))

    b = {"b" + name: normal(4, 5) for name in names([".w", ".1", ".11", "_x", "w"])}
    others = names(["/w", ".1", ".11", "_x", "b", "2"])
    a = {("a" + other if i % 2 else "a" + name): value.T if i % 3 else value
         for i, (other, (name, value)) in enumerate(zip(others, b.items()))}
    b = {name: value for name, value in b.items()
         if any(np.array_equal(np.sort(value, None), np.sort(x, None)) for x in a.values())}
    require_working_recipe(paired(a, b), b)


def test_tensors_that_cannot_be_told_apart_are_ambiguous():
    ones, weight = np.ones(16, np.float32), normal(16)
    found = paired({"a": ones, "b": ones, "c": weight}, {"x": ones, "y": ones, "z": weight},
                   status=1)
    assert statuses(found) == dict.fromkeys("abxy", "ambiguous") | {"c": "equal"}
    assert found["tensors"][0]["candidates"] == ["x", "y"] and mapping(found) == {"c": "z"}


def test_tied_weights_are_ambiguous():
    weight = normal(40, 40)
    assert not mapping(paired({"a": weight, "b": weight}, {"x": weight + 0.01}, status=1))


@pytest.mark.parametrize("count", [1, 4, 16, 1000])
@pytest.mark.parametrize("mean", [0, 100])
def test_strangers_do_not_pair(count, mean):
    a, b = ({f"{side}{i}": (normal(count) * (30 if mean else 1) + mean) for i in range(20)}
            for side in "ab")
    assert set(statuses(paired(a, b, status=1)).values()) == {"only-in-a", "only-in-b"}


def test_sparse_tensors_pair_by_all_their_values():
    rows = np.eye(3, 10_000, 17, np.float32)
    found = paired(dict(zip("abc", rows)), dict(zip("zyx", rows)))
    assert mapping(found) == dict(zip("abc", "zyx"))
    assert not mapping(paired({"a": rows[0]}, {"x": rows[1]}, status=1))


def test_the_first_failing_layer_is_named():
    b = {f"layer{i}": normal(8, 32) for i in range(6)}
    a = {name: value + (i >= 3) * normal(8, 32) / 20
         for i, (name, value) in enumerate(zip("fedcba", b.values()))}
    assert paired(a, b, "--max-rel-l2=1e-4", status=1)["first_failure"] == "c"


def test_a_scaled_or_shifted_tensor_pairs_and_fails():
    b = {"q": normal(20, 20), "norm": normal(64)}
    found = paired({"x": b["q"].T / 8, "y": b["norm"] + 1}, b, status=1)
    assert [(row["b_path"], row["cause"], row["undo"]) for row in found["tensors"]] == [
        ("q", "scaled", "--transpose 1,0 --divide 0.125"), ("norm", "shifted", "--subtract 1")]


def test_text_pairs_too():
    a, b = np.array(["x", "y"]), np.array(["y", "z"])
    assert mapping(paired({"a": a, "b": b}, {"c": b, "d": a})) == {"a": "d", "b": "c"}


def test_metrics_are_those_after_a_transpose():
    b = normal(20, 30)
    a = b + normal(20, 30) / 100
    for options in [[], ["--atol=0.1"]]:
        [row] = diff({"w": a.T}, {"w": b}, *options, status=1)["tensors"]
        assert row["status"] == "shape" and row["metrics_after"] == "--transpose 1,0"
        assert row["rel_l2"] == pytest.approx(np.linalg.norm(a - b) / np.linalg.norm(b), 1e-4)
        assert ("cause" in row) == bool(options)


@pytest.mark.parametrize("b, offset", [(normal(500), 0.25), (np.arange(9), -1), (normal(9), 1e3)])
def test_shifted(b, offset):
    [row] = diff({"w": b + offset}, {"w": b}, status=1)["tensors"]
    assert row["cause"] == "shifted" and float(row["undo"][len("--subtract "):]) == offset
    wrong = b + offset
    wrong[-1] += 1
    assert "cause" not in diff({"w": wrong}, {"w": b}, status=1)["tensors"][0]


@pytest.mark.parametrize("criterion", ["--atol=1e-3", "--max-rel-l2=1e-3"])
def test_permuted_rows_take_the_tolerance(criterion):
    b = normal(300, 40)
    a = RANDOM.permutation(b) + normal(300, 40) / 1e4
    assert diff({"w": a}, {"w": b}, criterion, status=1)["tensors"][0]["cause"] == "permuted-rows"
    a[5, 1] += 1
    assert "cause" not in diff({"w": a}, {"w": b}, criterion, status=1)["tensors"][0]


def test_a_pass_by_cosine_alone_says_that_the_norms_differ():
    b = {"w": normal(50)}
    [warning] = diff({"w": b["w"] * 2}, b, "--min-cosine=0.99")["files"][0]["findings"]
    assert "norm is 2" in warning["message"]
    assert not diff({"w": b["w"] + 1e-3}, b, "--min-cosine=0.99")["files"][0]["findings"]


@pytest.mark.parametrize("size", [1e-200, 1e200])
def test_values_whose_squares_leave_the_range_of_a_double(size):
    one, other, third = normal(3, 64).astype(np.float64) * size
    found = paired({"a": one, "b": other}, {"x": third, "y": one * 1.001}, status=1)
    assert mapping(found) == {"a": "y"}
    assert not mapping(paired({"b": other}, {"x": third}, status=1))


def test_a_rival_beyond_the_reach_of_a_pair_still_counts():
    w, noise, other_noise = normal(3, 256)
    near, far = w + 0.45 * noise, w + 0.7 * other_noise
    assert mapping(paired({"a": near}, {"x": w}, status=1)) == {"a": "x"}
    assert not mapping(paired({"a": near, "b": far}, {"x": w}, status=1))


def test_the_printed_command_has_the_users_options_and_spares_what_is_left_out():
    b = {"floats": normal(3, 4), "fc2": normal(3, 4), "keep": normal(2, 2), "ones": np.ones(4)}
    a = {"w1": b["floats"].T, "w2": b["fc2"], "keep": b["keep"], "n": b["ones"]}
    for exported in [a, a | {"w2": b["fc2"].T}]:
        options = ["--pair-by=values", "--exclude=keep", "--rename=^n$=ones", "--rename=^w=v"]
        diff(exported, b, *options)
        text = run("diff", "a.npz", "b.npz", *options).stdout.decode()
        command = text[text.index("tenvert convert"):text.index("converted.safetensors")]
        run(*shlex.split(command.replace("\\\n", ""))[1:], "c.safetensors")
        run("diff", "c.safetensors", "b.npz")


def test_a_layer_that_is_too_wrong_to_pair_is_named_first():
    b = {f"layer{i}": normal(8, 32) for i in range(3)}
    a = {"x": b["layer0"], "y": normal(8, 32), "z": b["layer2"] + normal(8, 32) / 20}
    found = paired(a, b, status=1)
    assert (found["first_unpaired"], found["first_failure"]) == ("y", "z")
