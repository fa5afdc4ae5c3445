"""A reply in the formats of the Anthropic Messages, OpenAI Responses and Gemini APIs."""

import json
import uuid
from collections.abc import Iterator

from .script import Call, Json, Reply, Say


def history(request: Json) -> list[Json]:
    return list(request.get("messages") or request.get("input") or request.get("contents") or [])


def is_from_model(item: Json) -> bool:
    return bool(item.get("role") in ("assistant", "model") or item.get("type", "").endswith("_call"))


def is_on_the_side(request: Json) -> bool:
    """Whether it is for something like a title: it offers no tools, or wants its answer in a schema."""
    offers_tools = request.get("tools") or any(item.get("tools") for item in history(request))
    return not offers_tools or "format" in request.get("text", {})


def _calls(reply: Reply) -> list[tuple[str, Call]]:
    calls = [] if isinstance(reply, Say) else reply if isinstance(reply, list) else [reply]
    return [(uuid.uuid4().hex[:16], call) for call in calls]


def anthropic(reply: Reply, model: str) -> Iterator[Json]:
    usage = {"input_tokens": 10, "output_tokens": 1}
    head = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": model, "content": []}
    yield {"type": "message_start", "message": {**head, "usage": usage}}
    blocks: list[tuple[Json, Json]] = []
    if isinstance(reply, Say):
        blocks.append(({"type": "text", "text": ""}, {"type": "text_delta", "text": reply.text}))
    for key, call in _calls(reply):
        start = {"type": "tool_use", "id": f"toolu_{key}", "name": call.name, "input": {}}
        blocks.append((start, {"type": "input_json_delta", "partial_json": json.dumps(call.args)}))
    for index, (start, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    reason = "end_turn" if isinstance(reply, Say) else "tool_use"
    yield {"type": "message_delta", "delta": {"stop_reason": reason, "stop_sequence": None}, "usage": usage}
    yield {"type": "message_stop"}


def openai(reply: Reply) -> Iterator[Json]:
    response = {"id": f"resp_{uuid.uuid4().hex}"}
    yield {"type": "response.created", "response": response}
    items: list[Json] = []
    if isinstance(reply, Say):
        items.append({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": reply.text}]})
    for key, call in _calls(reply):
        item = {
            "call_id": f"call_{key}",
            "name": call.name,
            **({"namespace": call.namespace} if call.namespace else {}),
        }
        if isinstance(call.args, str):
            items.append({**item, "type": "custom_tool_call", "input": call.args})
        elif call.name == "tool_search":
            items.append(
                {"type": "tool_search_call", "call_id": f"call_{key}", "execution": "client", "arguments": call.args}
            )
        else:
            items.append({**item, "type": "function_call", "arguments": json.dumps(call.args)})
    for index, item in enumerate(items):
        item["id"] = f"item_{uuid.uuid4().hex}"
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    usage = {"input_tokens": 10, "output_tokens": 1, "total_tokens": 11}
    yield {
        "type": "response.completed",
        "response": {**response, "status": "completed", "output": items, "usage": usage},
    }


def gemini(reply: Reply) -> Json:
    parts: list[Json] = [{"text": reply.text}] if isinstance(reply, Say) else []
    parts += [{"functionCall": {"name": call.name, "args": call.args}} for _, call in _calls(reply)]
    usage = {"promptTokenCount": 10, "candidatesTokenCount": 1, "totalTokenCount": 11}
    return {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": usage,
    }
