# Sayso's Slack app, for Socket Mode. Paste it at https://api.slack.com/apps: Create New App, From a manifest.
_metadata:
  major_version: 1
  minor_version: 1
display_information:
  name: Sayso
  description: Runs agents, and holds each risky step until the right people say so.
features:
  bot_user:
    display_name: Sayso
    always_online: true
  app_home:
    home_tab_enabled: true
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  slash_commands:
    - command: /agent
      description: Start an agent
      usage_hint: '[agent] task, or help'
      should_escape: true
oauth_config:
  scopes:
    bot:
      - commands           # the slash command
      - app_mentions:read  # mentions, which start a run or follow up on one
      - im:history         # the same in a DM with the app
      - chat:write         # status messages, cards and results
      - chat:write.public  # the same in public channels, without an invitation
      - users:read         # telling guests, bots and outsiders from full members
      - users:read.email   # approvers who are named by email
      - usergroups:read    # approvers who are named by user group
      - channels:read      # finding approvers who are not in the channel, to send them a copy
      - groups:read        # the same in private channels
      - files:read         # files that people attach for an agent
      - files:write        # tools' files, and replies or arguments that are too long for messages
settings:
  event_subscriptions:
    bot_events:
      - app_mention
      - message.im
      - app_home_opened
      - app_uninstalled
      - tokens_revoked
  interactivity:
    is_enabled: true
  socket_mode_enabled: true
  org_deploy_enabled: false
  token_rotation_enabled: false
