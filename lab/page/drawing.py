"""A message and its Block Kit as HTML."""

from datetime import UTC, datetime
from html import escape

from lab.page.mrkdwn import emoji, link, mrkdwn
from lab.slack import Message, Slack
from lab.slack.message import File, Json, unescape


class Drawing:
    def __init__(self, slack: Slack) -> None:
        self._slack = slack
        self._names = {user.id: user.name for user in slack.workspace.users.values()}
        self._names |= {channel.id: channel.name for channel in slack.workspace.channels.values()}

    def message(self, message: Message) -> str:
        author = escape(self._slack.author(message))
        parts = [
            *([_div("note", "Only visible to you")] if message.only_for else []),
            f"<header><b>{author}</b>{_byline(message)}</header>",
            *map(self._block, message.blocks),
            *([] if message.blocks else [_div("text", self._mrkdwn(message.text))]),
            *map(self._attachment, message.attachments),
            *map(_file, message.files),
            *(f'<span class="reaction">{emoji(name)} 1</span>' for name in message.reactions),
        ]
        return (
            f'<article class="{"reply" if message.thread_ts else "root"}">'
            f'<div class="avatar" data-name="{author}">{author[0].upper()}</div>'
            f"{_div('body', *parts)}</article>"
        )

    def _block(self, block: Json) -> str:
        def each(key: str) -> list[str]:
            return [self._element(element, block) for element in block.get(key, [])]

        match block["type"]:
            case "section":
                text, accessory = (
                    self._element(block[key], block) if key in block else ""
                    for key in ("text", "accessory")
                )
                return _div(
                    "section", _div("main", text, _div("fields", *each("fields"))), accessory
                )
            case "context" | "actions" as kind:
                return _div(kind, *each("elements"))
            case "header":
                return _div("heading", self._element(block["text"], block))
            case "divider":
                return "<hr>"
        return self._element(block, block)

    def _element(self, element: Json, block: Json) -> str:
        match element:
            case {"type": "mrkdwn", "text": text}:
                return _div("text", self._mrkdwn(text))
            case {"type": "plain_text", "text": text}:
                return _div("text", escape(unescape(text)))
            case {"type": "button"}:
                return self._button(element, block)
            case {"type": "image", "slack_file": {"id": file_id}, "alt_text": description}:
                return _image(file_id, description)
        return _div("note", f"This page cannot draw a {escape(element['type'])} block.")

    def _button(self, button: Json, block: Json) -> str:
        label = escape(button["text"]["text"])
        css_class = f"button {escape(button.get('style', ''))}"
        if "url" in button:
            return link(button["url"], label, css_class)
        target = (
            f'data-block="{escape(block["block_id"])}" '
            f'data-action="{escape(button.get("action_id", ""))}"'
        )
        if not (confirm := button.get("confirm")):
            return f'<button class="{css_class}" {target}>{label}</button>'
        title, text = (self._element(confirm[key], block) for key in ("title", "text"))
        no, yes = (escape(confirm[key]["text"]) for key in ("deny", "confirm"))
        return (
            f'<button class="{css_class}" data-confirm>{label}</button>'
            f"<dialog>{_div('heading', title)}{text}"
            f'<form method="dialog" class="actions"><button class="button">{no}</button>'
            f'<button class="button {escape(confirm.get("style", "primary"))}" {target}>{yes}'
            "</button></form></dialog>"
        )

    def _attachment(self, attachment: Json) -> str:
        title = link(attachment.get("title_link", ""), escape(attachment.get("title", "")))
        return _div(
            f"attachment {escape(attachment.get('color', ''))}",
            f"<b>{title}</b>",
            _div("text", self._mrkdwn(attachment.get("text", ""))),
        )

    def _mrkdwn(self, text: str) -> str:
        return mrkdwn(text, self._names)


def _byline(message: Message) -> str:
    # The bot is told that the demo's people live in UTC, so the clocks agree.
    sent = datetime.fromtimestamp(float(message.ts), UTC)
    badge = '<span class="badge">APP</span>' if message.bot_id else ""
    return f"{badge}<time>{sent:%H:%M}{' (edited)' if message.edited else ''}</time>"


def _file(file: File) -> str:
    title = file.title or file.name
    if file.name.endswith(".png"):
        return _div("note", escape(title)) + _image(file.id, title)
    return f'<a class="file" href="/files/{file.id}" target="_blank">{escape(title)}</a>'


def _image(file_id: str, description: str) -> str:
    address = f"/files/{escape(file_id)}"
    image = f'<img src="{address}" alt="{escape(description)}">'
    return f'<a class="image" href="{address}" target="_blank">{image}</a>'


def _div(css_class: str, *html: str) -> str:
    return f'<div class="{css_class}">{"".join(html)}</div>'
