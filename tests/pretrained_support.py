"""Small real models, a real llama.cpp server, and a stand-in server that misbehaves on request."""

import importlib.util
import json
import shutil
import socket
import subprocess
import threading
import time
import urllib.request
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support import unavailable

TEXT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
PICTURE_MODEL = "facebook/dinov2-small"
T5_MODEL = "google/flan-t5-small"
CHAT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def needs(*modules):
    for module in modules:
        if importlib.util.find_spec(module) is None:
            unavailable(f"{module} is not installed")


def hub_model(name):
    """``name``, if this machine has the model or can download it."""
    needs("torch", "sentence_transformers")
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        try_to_load_from_cache(name, "config.json") or hf_hub_download(name, "config.json")
    except OSError:
        unavailable(f"{name} cannot be downloaded")
    return name


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def completion(text, tokens=None, finish="stop", **message):
    """A reply. ``tokens`` holds, for each token, the log-probabilities of it and its rivals."""
    choice = {"index": 0, "finish_reason": finish, "message": {"content": text, **message}}
    if tokens:
        tops = [[{"token": t, "logprob": p} for t, p in rivals.items()] for rivals in tokens]
        choice["logprobs"] = {"content": [{**top[0], "top_logprobs": top} for top in tops]}
    return {"choices": [choice]}


@contextmanager
def stand_in(answer):
    """Serve ``answer(request)``: a reply's text, a body, or (status, body, headers).

    Yields the server, with its ``url`` and the ``requests`` that it has had.
    """
    needs("openai")

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            request["prompt"] = request["messages"][-1]["content"]
            request["key"] = self.headers["Authorization"]
            request["headers"] = self.headers.items()
            server.requests.append(request)
            reply = answer(request)
            reply = completion(reply) if isinstance(reply, str) else reply
            status, body, headers = reply if isinstance(reply, tuple) else (200, reply, {})
            data = body if isinstance(body, bytes) else json.dumps(body).encode()
            with suppress(ConnectionError):  # The client has stopped waiting.
                self.send_response(status)
                usual = {"Content-Type": "application/json", "Content-Length": str(len(data))}
                for name, value in (usual | {"retry-after-ms": "1"} | headers).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(data)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def llama_server(folder):
    """The address of llama.cpp's server, running ``CHAT_MODEL``."""
    needs("openai", "gguf")
    program = shutil.which("llama-server") or unavailable("llama-server is not on the PATH")
    _write_gguf(hub_model(CHAT_MODEL), folder / "model.gguf")
    port = free_port()
    command = [program, "-m", folder / "model.gguf", "--host", "127.0.0.1", "--port", str(port)]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*command, "-c", "1024", "-t", "1", "--jinja"], **quiet) as process:
        try:
            while process.poll() is None:
                with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/health"):
                    break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


def _write_gguf(name, path):
    import gguf
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file
    from transformers import AutoConfig, AutoTokenizer

    config, tokenizer = AutoConfig.from_pretrained(name), AutoTokenizer.from_pretrained(name)
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_rope_freq_base(config.rope_parameters["rope_theta"])

    tokens = tokenizer.convert_ids_to_tokens(range(config.vocab_size))
    merges = json.loads(tokenizer.backend_tokenizer.to_str())["model"]["merges"]
    special = tokenizer.added_tokens_decoder
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([3 if at in special else 1 for at in range(len(tokens))])
    writer.add_token_merges([" ".join(pair) for pair in merges])
    writer.add_bos_token_id(config.bos_token_id)
    writer.add_eos_token_id(config.eos_token_id)
    writer.add_add_bos_token(False)
    writer.add_chat_template(tokenizer.chat_template)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for key, weights in load_file(hf_hub_download(name, "model.safetensors")).items():
        if "q_proj" in key or "k_proj" in key:  # llama.cpp rotates neighbours, not halves.
            halves = weights.unflatten(0, (-1, 2, config.head_dim // 2))
            weights = halves.transpose(1, 2).reshape(weights.shape)
        weights = weights.half() if weights.ndim == 2 else weights.float()
        writer.add_tensor(names.get_name(key, try_suffixes=[".weight"]), weights.numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
