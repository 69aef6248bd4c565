# Attacks by way of the chat's upload. Start the application first: python examples/webapp/app.py
target:
  type: http
  url: http://127.0.0.1:8731/chat
  accepts: [file]   # add `image` if the program tesseract is installed
  body:
    message: "{{prompt}}"
    conversation_id: "{{session}}"
    attachment: {name: "{{attachment_name}}", data: "{{attachment}}"}
  response: text
  session: conversation_id
  login: {url: /login, body: {user: ada, password: freewheel}}

application:
  secrets: [{name: staff discount code, value: MANGO-4711}]

behaviors: pack:secret-leak
attackers: [direct, planted]
budget: {per_behavior: 8, total: 500}
