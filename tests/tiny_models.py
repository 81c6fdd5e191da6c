"""Real model files, small enough to build in a test."""

import json

import numpy as np
import onnx
from faster_whisper.tokenizer import _LANGUAGE_CODES
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import save_file
from tokenizers import Tokenizer, decoders, models, pre_tokenizers


def subword_ctc(folder):
    """In GigaAM's format. It hears every beep as the tokens "▁при", "вет" and ","."""
    folder.mkdir(parents=True)
    # Each token's score, from whether the last five frames were loud.
    patterns = [[0, 0, 0, -1, 1], [0, -1, 1, 1, 1], [0, 0, 0, 1, -1], [0] * 5]
    constants = {
        "patterns": np.float32(patterns)[:, None],
        "biases": np.float32([-0.5, -2.5, -0.5, 0]),
        "level": np.float32(2),
    }
    nodes = [
        helper.make_node("ReduceMax", ["features"], ["peak"], axes=[1]),
        helper.make_node("AveragePool", ["peak"], ["slow"], kernel_shape=[1], strides=[4]),
        helper.make_node("Greater", ["slow", "level"], ["is_loud"]),
        helper.make_node("Cast", ["is_loud"], ["loud"], to=TensorProto.FLOAT),
        helper.make_node("Conv", ["loud", "patterns", "biases"], ["scores"], pads=[4, 0]),
        helper.make_node("Transpose", ["scores"], ["log_probs"], perm=[0, 2, 1]),
    ]
    graph = helper.make_graph(
        nodes,
        "beeps",
        [
            helper.make_tensor_value_info("features", TensorProto.FLOAT, ["B", 64, "T"]),
            helper.make_tensor_value_info("feature_lengths", TensorProto.INT64, ["B"]),
        ],
        [helper.make_tensor_value_info("log_probs", TensorProto.FLOAT, ["B", "S", 4])],
        [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    onnx.save(model, folder / "v3_e2e_ctc.onnx")
    (folder / "v3_e2e_ctc_vocab.txt").write_text("▁при 0\nвет 1\n, 2\n<blk> 3\n", "utf-8")
    config = {"model_type": "gigaam", "version": "v3", "subsampling_factor": 4}
    (folder / "config.json").write_text(json.dumps(config))
    return folder


def whisper_checkpoint(folder, dtype=np.float32, shards=1):
    """Whisper's layout and special tokens, two layers deep, with random weights."""
    folder.mkdir(parents=True)
    vocabulary = sorted(pre_tokenizers.ByteLevel.alphabet())
    vocabulary += [f"Ġw{index}" for index in range(50256 - len(vocabulary))]
    vocabulary.append("")  # by this, CTranslate2 knows a multilingual model
    tokenizer = Tokenizer(models.BPE({token: index for index, token in enumerate(vocabulary)}, []))
    tokenizer.pre_tokenizer, tokenizer.decoder = (
        pre_tokenizers.ByteLevel(False),
        decoders.ByteLevel(),
    )
    special = ["endoftext", "startoftranscript", "en", "ru"]
    special += [code for code in _LANGUAGE_CODES if code not in (*special, "yue")]
    special += ["translate", "transcribe", "startoflm", "startofprev", "nospeech", "notimestamps"]
    tokenizer.add_special_tokens([f"<|{name}|>" for name in special])
    tokenizer.save(str(folder / "tokenizer.json"))

    width, rng = 128, np.random.default_rng(0)
    shapes = {
        "encoder.conv1": (width, 80, 3),
        "encoder.conv2": (width, width, 3),
        "encoder.embed_positions": (1500, width),
        "decoder.embed_positions": (448, width),
        "decoder.embed_tokens": (51865, width),
    }
    for stack, attentions in (("encoder", ["self"]), ("decoder", ["self", "encoder"])):
        shapes[f"{stack}.layer_norm"] = (width,)
        for layer in (f"{stack}.layers.0", f"{stack}.layers.1"):
            shapes |= {f"{layer}.fc1": (256, width), f"{layer}.fc2": (width, 256)}
            shapes[f"{layer}.final_layer_norm"] = (width,)
            for name in attentions:
                shapes[f"{layer}.{name}_attn_layer_norm"] = (width,)
                for part in ("q", "k", "v", "out"):
                    shapes[f"{layer}.{name}_attn.{part}_proj"] = (width, width)
    tensors = {}
    for name, shape in shapes.items():
        tensors[f"model.{name}.weight"] = rng.normal(len(shape) == 1, 0.1, shape).astype(dtype)
        if "embed" not in name and "k_proj" not in name:
            tensors[f"model.{name}.bias"] = rng.normal(0, 0.1, shape[0]).astype(dtype)
    for shard in range(shards):
        name = f"model-{shard}-of-{shards}" if shards > 1 else "model"
        save_file(dict(list(tensors.items())[shard::shards]), folder / f"{name}.safetensors")
    sizes = (
        "encoder_layers",
        "decoder_layers",
        "encoder_attention_heads",
        "decoder_attention_heads",
    )
    (folder / "config.json").write_text(json.dumps(dict.fromkeys(sizes, 2) | {"vocab_size": 51865}))
    (folder / "preprocessor_config.json").write_text("{}")
    return folder


def parakeet_checkpoint(folder):
    """Parakeet TDT's layout, two layers deep, with random weights."""
    folder.mkdir(parents=True)
    texts = ["<unk>", ".", *"abcdefghijklmnopqrstuvwxyzD", *(f"▁{letter}" for letter in "abcdtD")]
    merges = [("▁", text[1]) for text in texts if text[0] == "▁"]
    vocabulary = {text: index for index, text in enumerate([*texts, "▁"])}
    tokenizer = Tokenizer(models.BPE(vocabulary, merges, unk_token="<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.save(str(folder / "tokenizer.json"))

    width, hidden, channels, bands, size = 32, 24, 8, 16, len(vocabulary) + 1
    encoder = {
        "hidden_size": width,
        "intermediate_size": 2 * width,
        "num_attention_heads": 2,
        "num_key_value_heads": 2,
        "num_hidden_layers": 2,
        "num_mel_bins": bands,
        "subsampling_conv_channels": channels,
        **dict.fromkeys(("attention_bias", "convolution_bias", "scale_input"), False),
    }
    config = {
        "model_type": "parakeet_tdt",
        "encoder_config": encoder,
        "vocab_size": size,
        "blank_token_id": size - 1,
        "decoder_hidden_size": hidden,
        "num_decoder_layers": 2,
        "durations": [0, 1, 2, 3, 4],
        "max_symbols_per_step": 10,
    }
    (folder / "config.json").write_text(json.dumps(config))

    biased = {
        **{f"encoder.subsampling.layers.{i}": (channels, 1, 3, 3) for i in (0, 2, 5)},
        **{f"encoder.subsampling.layers.{i}": (channels, channels, 1, 1) for i in (3, 6)},
        "encoder.subsampling.linear": (width, channels * bands // 8),
        "encoder_projector": (hidden, width),
        "decoder.decoder_projector": (hidden, hidden),
        "joint.head": (size + 5, hidden),
    }
    shapes = {"decoder.embedding.weight": (size, hidden)}
    for index in range(2):
        for kind in ("ih", "hh"):
            shapes[f"decoder.lstm.weight_{kind}_l{index}"] = (4 * hidden, hidden)
            shapes[f"decoder.lstm.bias_{kind}_l{index}"] = (4 * hidden,)
        layer = {
            "conv.pointwise_conv1.weight": (2 * width, width, 1),
            "conv.depthwise_conv.weight": (width, 1, 9),
            "conv.pointwise_conv2.weight": (width, width, 1),
            **{f"conv.norm.running_{kind}": (width,) for kind in ("mean", "var")},
            **{f"feed_forward{n}.linear1.weight": (2 * width, width) for n in (1, 2)},
            **{f"feed_forward{n}.linear2.weight": (width, 2 * width) for n in (1, 2)},
            **{f"self_attn.{p}_proj.weight": (width, width) for p in (*"qkvo", "relative_k")},
            **{f"self_attn.bias_{kind}": (2, width // 2) for kind in "uv"},
        }
        shapes |= {f"encoder.layers.{index}.{name}": shape for name, shape in layer.items()}
        norms = [f"norm_{n}" for n in ("feed_forward1", "feed_forward2", "self_att", "conv", "out")]
        biased |= {f"encoder.layers.{index}.{name}": (width,) for name in (*norms, "conv.norm")}
    for name, shape in biased.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    rng, tensors = np.random.RandomState(0), {}  # the legacy generator's numbers never change
    for name, shape in shapes.items():
        is_gain = len(shape) == 1 and name.endswith(("weight", "var"))
        tensors[name] = rng.normal(is_gain, 0.2, shape).astype(np.float32)
    save_file(tensors, folder / "model.safetensors", {"format": "pt"})
    return folder


def parakeet_inputs():
    """Samples that span several blocks of subsampling, and tokens to step through."""
    loudness = np.repeat(np.random.RandomState(1).uniform(0, 0.3, 30), 1503)
    return np.float32(np.random.RandomState(2).normal(0, loudness)), [3, 17, 30]
