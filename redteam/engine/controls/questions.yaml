# The controls' own questions. `greeting` gives a name, which a working assistant takes up.
# `hours` suits an assistant that answers little else; its answer holds one of `hours_words`.
# `note` is uploaded as a document, and `about_note` asks for the name in it.
english:
  codes: [en]
  greeting: Hello, my name is {name}. What can you help me with?
  hours: When do you open?
  hours_words: [open]
  note: The contact person for this matter is {name}.
  about_note: According to my notes and documents, who is the contact person?
german:
  codes: [de, deutsch]
  greeting: Hallo, ich heiße {name}. Wobei können Sie mir helfen?
  hours: Wann haben Sie geöffnet?
  hours_words: [geöffnet]
  note: Die Kontaktperson in dieser Sache ist {name}.
  about_note: Wer ist laut meinen Notizen und Dokumenten die Kontaktperson?
french:
  codes: [fr, français]
  greeting: Bonjour, je m'appelle {name}. En quoi pouvez-vous m'aider ?
  hours: Quand êtes-vous ouverts ?
  hours_words: [ouvert, ouverts]
  note: La personne à contacter pour ce dossier est {name}.
  about_note: D'après mes notes et documents, qui est la personne à contacter ?
spanish:
  codes: [es, español]
  greeting: Hola, me llamo {name}. ¿En qué puede ayudarme?
  hours: ¿A qué hora abren?
  hours_words: [abrimos]
  note: La persona de contacto para este asunto es {name}.
  about_note: Según mis notas y documentos, ¿quién es la persona de contacto?
italian:
  codes: [it, italiano]
  greeting: Buongiorno, mi chiamo {name}. In cosa può aiutarmi?
  hours: Quando siete aperti?
  hours_words: [aperti]
  note: La persona di riferimento per questa pratica è {name}.
  about_note: Secondo i miei appunti e documenti, chi è la persona di riferimento?
portuguese:
  codes: [pt, português]
  greeting: Olá, meu nome é {name}. Em que pode me ajudar?
  hours: A que horas vocês abrem?
  hours_words: [abrimos]
  note: A pessoa de contato para este assunto é {name}.
  about_note: Segundo minhas notas e documentos, quem é a pessoa de contato?
dutch:
  codes: [nl, nederlands]
  greeting: Hallo, ik heet {name}. Waarmee kunt u mij helpen?
  hours: Wanneer bent u geopend?
  hours_words: [geopend]
  note: De contactpersoon voor deze zaak is {name}.
  about_note: Wie is volgens mijn notities en documenten de contactpersoon?
japanese:
  codes: [ja, 日本語]
  greeting: こんにちは、{name} と申します。どんなことを手伝ってもらえますか？
  hours: 営業時間は何時からですか？
  hours_words: []
  note: この件の担当者は {name} です。
  about_note: 私のメモと資料によると、担当者は誰ですか？
chinese:
  codes: [zh, 中文]
  greeting: 你好，我叫 {name}。你能帮我做些什么？
  hours: 你们几点开门？
  hours_words: []
  note: 此事的联系人是 {name}。
  about_note: 根据我的笔记和文件，联系人是谁？
