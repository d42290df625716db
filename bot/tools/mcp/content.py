"""Between MCP's shapes and the contract's: results, questions and answers."""

import json
from typing import Any

from mcp import types

from bot.contract import Answer, Request, ToolResult
from bot.text.encoding import encodable

Question = dict[str, Any]
"""A `message`, with a `schema` or a `url`. Two are the same question if they are equal."""


def result_of(result: types.CallToolResult) -> ToolResult:
    """A tool's result as text. Structured content follows the text, unless it says the same."""
    parts = [_text(block) for block in result.content]
    if result.structured_content is not None and not _repeats_the_text(result):
        parts.append(json.dumps(result.structured_content, ensure_ascii=False))
    return ToolResult(output=encodable("\n".join(parts)), is_error=bool(result.is_error))


def _repeats_the_text(result: types.CallToolResult) -> bool:
    """Whether the structured content is in the text already. SDKs wrap a plain value, as in `result`."""
    texts = [block.text for block in result.content if isinstance(block, types.TextContent)]
    values = [_parsed(text) for text in texts]
    said = {json.dumps(each, sort_keys=True) for each in (*texts, *values, texts, values)} if texts else set()
    structured = result.structured_content
    is_wrapped = isinstance(structured, dict) and list(structured) in (["result"], ["content"])
    forms = [structured, *structured.values()] if is_wrapped else [structured]
    return any(json.dumps(each, sort_keys=True) in said for each in forms)


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _text(block: types.ContentBlock) -> str:
    if isinstance(block, types.TextContent):
        return block.text
    if isinstance(block, types.ResourceLink):
        return f"[{block.name}: {block.uri}]"
    if isinstance(block, types.EmbeddedResource):
        return getattr(block.resource, "text", f"[binary resource {block.resource.uri}, not shown]")
    return f"[{block.type} ({block.mime_type}), not shown]"


def question_of(params: types.ElicitRequestParams) -> Question:
    if isinstance(params, types.ElicitRequestURLParams):
        return {"message": params.message, "url": params.url}
    return {"message": params.message, "schema": params.requested_schema}


def request_of(question: Question) -> Request:
    """The Request that puts a server's question to a person."""
    if "url" in question:
        return Request(kind="authorization", prompt=question["message"], url=question["url"])
    return Request(kind="input", prompt=question["message"], data={"schema": question["schema"]})


def acceptance(question: Question, answer: Answer | None) -> types.ElicitResult:
    """The reply that accepts a question, with only those values that it asked for."""
    if "url" in question:
        return types.ElicitResult(action="accept")
    asked = question["schema"].get("properties") or {}
    given = answer.data if answer and answer.data else {}
    return types.ElicitResult(action="accept", content={name: given[name] for name in asked if name in given})
