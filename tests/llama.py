"""A real llama.cpp server with SmolLM2, which is converted here from its published weights."""

import json
import os
import shutil
import socket
import subprocess
from contextlib import contextmanager, suppress

import gguf
import httpx2
import ml_dtypes  # noqa: F401  lets NumPy read bfloat16
import numpy as np
from helpers import wait_for
from safetensors import safe_open

SERVER = os.environ.get("TRANSCRIBER_TEST_LLAMA_SERVER") or shutil.which("llama-server")


def convert(source, target):
    """To 8-bit GGUF."""
    config, tokenizer, chat = (
        json.loads((source / f"{name}.json").read_bytes())
        for name in ("config", "tokenizer", "tokenizer_config")
    )
    heads, shared_heads = config["num_attention_heads"], config["num_key_value_heads"]
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(shared_heads)
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    tokens = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    kinds = gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.CONTROL if one in special else kinds.NORMAL for one in tokens])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(chat["chat_template"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    with safe_open(source / "model.safetensors", "np") as weights:
        for key in weights.keys():  # noqa: SIM118  not a dict
            values = weights.get_tensor(key).astype(np.float32)
            if count := {"q_proj": heads, "k_proj": shared_heads}.get(key.split(".")[-2]):
                # llama.cpp rotates neighbouring rows, and Transformers the two halves of a head.
                halves = values.reshape(count, 2, -1, values.shape[1])
                values = halves.swapaxes(1, 2).reshape(values.shape)
            kind = gguf.GGMLQuantizationType["Q8_0" if values.ndim == 2 else "F32"]
            name = names.get_name(key, try_suffixes=[".weight"])
            writer.add_tensor(name, gguf.quantize(values, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@contextmanager
def serving(model, context):
    """Yields the address."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [SERVER, "-m", model, "-c", str(context), "-np", "1", "--port", str(port)]
    process = subprocess.Popen(
        [*command, "--host", "127.0.0.1", "-t", "1", "--repeat-penalty", "1.2", "--log-disable"]
    )

    def is_ready():
        assert process.poll() is None
        with suppress(httpx2.HTTPError):
            return httpx2.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success

    try:
        wait_for(is_ready)
        yield f"127.0.0.1:{port}"
    finally:
        process.kill()
        process.wait()
