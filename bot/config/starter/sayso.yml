# Run `sayso check` after each change. ${NAME} comes from the environment, or from .env beside this file.

model:
  style: openai                  # openai (and compatible servers) | openai-responses | anthropic
  name: gpt-4o-mini
  api_key: ${OPENAI_API_KEY}
  # base_url: http://localhost:11434/v1   # for a local server, which may need no api_key

tools:
  python: [tools.py]

agents:                          # the first is the default
  assistant:
    description: Keeps the team's notes
    prompt: You keep the team's notes. Use your tools, and answer briefly.

# Who approves a call that no rule covers. Read-only tools run unasked.
# `requester` lets whoever starts a run approve its calls. That guards against the model's mistakes, but
# anyone who can start the agent can then run every tool alone. For a second pair of eyes, name other
# people instead: user ids such as U012AB3CD, or a "@group".
default_approvers: [requester]

# groups:
#   leads: [U012AB3CD, U045EF6GH]
# admins: ["@leads"]             # may cancel any run

rules:                           # the first match wins
  # - {tool: "drop_*", action: deny}
  # - {tool: add_note, action: ask, approvers: ["@leads"], expires: 4h}
  - {tool: "add_*", action: ask, together: true}   # several notes at once share one card
