people:
  lead1: { email: lead1@example.com, admin: true }
agents:
  assistant: { tools: [announce] }
rules:
  - name: announcements
    tool: announce
    then: review
    stages:
      - { from: [lead1] }
