"""Passes a message or view through `blockkit`, a reading of Slack's limits that is independent of the sandbox's."""

import blockkit

TYPED = {
    "actions": blockkit.Actions,
    "context": blockkit.Context,
    "divider": blockkit.Divider,
    "header": blockkit.Header,
    "input": blockkit.Input,
    "markdown": blockkit.Markdown,
    "section": blockkit.Section,
    "button": blockkit.Button,
    "plain_text_input": blockkit.PlainTextInput,
    "static_select": blockkit.StaticSelect,
    "multi_static_select": blockkit.MultiStaticSelect,
    "checkboxes": blockkit.Checkboxes,
    "radio_buttons": blockkit.RadioButtons,
    "datepicker": blockkit.DatePicker,
    "rich_text": blockkit.RichText,
    "rich_text_list": blockkit.RichTextList,
    "rich_text_preformatted": blockkit.RichTextPreformatted,
    "rich_text_quote": blockkit.RichTextQuote,
    "rich_text_section": blockkit.RichTextSection,
    "broadcast": blockkit.RichBroadcastEl,
    "channel": blockkit.RichChannelEl,
    "date": blockkit.RichDateEl,
    "emoji": blockkit.RichEmojiEl,
    "link": blockkit.RichLinkEl,
    "text": blockkit.RichTextEl,
    "user": blockkit.RichUserEl,
    "usergroup": blockkit.RichUserGroupEl,
}
# These objects have no type, so the key that holds them says what they are.
UNTYPED = {"confirm": blockkit.Confirm, "style": blockkit.RichStyle, "option_groups": blockkit.OptionGroup}
UNTYPED |= dict.fromkeys(("options", "initial_option", "initial_options"), blockkit.Option)
VIEWS = {"home": blockkit.Home, "modal": blockkit.Modal}
REFUSALS = (blockkit.core.FieldValidationError, blockkit.core.ComponentValidationError, KeyError, TypeError, ValueError)


def check(text, blocks):
    """Raise AssertionError, with blockkit's reason, unless it accepts the message."""
    try:
        blockkit.Message(text=text or None, blocks=component(blocks or [])).build()
    except REFUSALS as error:
        raise AssertionError(f"blockkit refuses this message: {error!r}\n{blocks}") from error


def check_view(view):
    """The same for a Home tab or a modal."""
    try:
        VIEWS[view["type"]](**{name: component(child) for name, child in view.items() if name != "type"}).build()
    except REFUSALS as error:
        raise AssertionError(f"blockkit refuses this view: {error!r}\n{view}") from error


def component(node, key=None):
    """blockkit has no parser, so each object becomes its class, with the other keys as arguments."""
    if isinstance(node, list):
        return [component(child, key) for child in node]
    if not isinstance(node, dict):
        return node
    if node.get("type") in ("plain_text", "mrkdwn"):
        return blockkit.Text(**node)
    kind = TYPED[node["type"]] if "type" in node else UNTYPED[key]
    return kind(**{name: component(child, name) for name, child in node.items() if name != "type"})
