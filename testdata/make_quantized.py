"""Writes testdata/quantized: quantized weights, and what PyTorch and TFLite make of them."""

from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
import torch
from make_tflite import TYPES, made, pack
from safetensors.torch import save_file

FOLDER = Path(__file__).parent / "quantized"
RANDOM = np.random.default_rng(0)


def write_float8() -> None:
    """Two layers with a scale for each row, as compressed-tensors saves them."""
    original, stored, restored = {}, {}, {}
    for name in ["up_proj.weight", "down_proj.weight"]:
        weight = torch.from_numpy(RANDOM.normal(0, 0.02, (8, 16))).bfloat16()
        scale = weight.float().abs().amax(1, keepdim=True) / 448
        original[name] = weight
        stored[name] = (weight.float() / scale).to(torch.float8_e4m3fn)
        stored[name + "_scale"] = scale
        restored[name] = (stored[name].float() * scale).numpy()
    save_file(original, FOLDER / "bf16.safetensors")
    save_file(stored, FOLDER / "fp8.safetensors")
    np.savez_compressed(FOLDER / "fp8.npz", **restored)


def write_tflite() -> None:
    """Each constant goes through the operator DEQUANTIZE."""
    cases = [("int8", None), ("uint8", None), ("int16", None), ("int8", 0), ("int8", 1),
             ("uint8", 2)]
    buffers, tensors, operators = [made("Buffer")], [], []
    for number, (dtype, axis) in enumerate(cases):
        # With one scale, the interpreter takes runs of 8 by a shortcut that rounds more often.
        shape = [7] if axis is None else [3, 4, 5]
        limits: Any = np.iinfo(dtype)
        count = 1 if axis is None else shape[axis]
        values: Any = RANDOM.integers(limits.min, limits.max + 1, shape).astype(dtype)
        zero_points = RANDOM.integers(0, 1 if dtype == "int16" else 100, count)
        quantization = made("QuantizationParameters", scale=RANDOM.random(count).tolist(),
                            zeroPoint=zero_points.tolist(), quantizedDimension=axis or 0)
        buffers.append(made("Buffer", data=list(values.tobytes())))
        tensors += [made("Tensor", name=f"{dtype}_{axis}", type=getattr(TYPES, dtype.upper()),
                         shape=shape, buffer=number + 1, quantization=quantization),
                    made("Tensor", name=f"out_{number}", shape=shape)]
        operators.append(made("Operator", inputs=[2 * number], outputs=[2 * number + 1]))
    outputs = list(range(1, len(tensors), 2))
    content = pack(made(
        "Model", version=3, buffers=buffers,
        operatorCodes=[made("OperatorCode", deprecatedBuiltinCode=6, builtinCode=6, version=5)],
        subgraphs=[made("SubGraph", tensors=tensors, inputs=[], outputs=outputs,
                        operators=operators)]))
    (FOLDER / "integers.tflite").write_bytes(content)
    plain = tf.lite.experimental.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    interpreter = tf.lite.Interpreter(model_content=content, experimental_op_resolver_type=plain)
    interpreter.allocate_tensors()
    interpreter.invoke()
    np.savez_compressed(FOLDER / "integers.npz",
                        **{tensors[i - 1].name: interpreter.get_tensor(i) for i in outputs})


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    write_float8()
    write_tflite()
