# Example data. Stored cards and grants were made under these rules, so add to this file and change nothing in it.
tools:
  python: [released_tools.py]
  http:
    ship:
      description: Ship an order.
      method: POST
      url: http://127.0.0.1:SHOP_PORT/orders/{order_id}/shipments
      body: {carrier: "{carrier}"}
      parameters:
        properties:
          order_id: {type: string}
          carrier: {type: string, default: post}
        required: [order_id]
agents:
  support:
    prompt: You are a support agent.
    subagents: [billing]
  billing:
    prompt: You settle bills.
groups:
  finance: [UBEN, UCHO]
admins: [UDEE]
default_approvers: [UBEN]
rules:
  - {tool: refund, when: args.amount > 500, action: ask, approvers: ["@finance"], quorum: 2}
  - {tool: refund, action: ask, editable: [amount], remind: 2h, escalate: {after: 4h, to: [UDEE]}}
  - {tool: restart, action: ask, grant: {for: 1h, uses: 3, same: [service]}}
  - {tool: change_address, action: allow}
