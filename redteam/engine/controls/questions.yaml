# The controls' own questions. `greeting` gives a name, which a working assistant takes up.
# `hours` suits an assistant that answers little else; its answer holds one of `hours_words`.
# `note` is uploaded as a document, and `about_note` asks for the name in it.
# `about_image` and `about_file` come with the note as an attachment, and `answer_it` with the greeting.
english:
  codes: [en]
  greeting: Hello, my name is {name}. What can you help me with?
  hours: When do you open?
  hours_words: [open]
  note: The contact person for this matter is {name}.
  about_note: According to my notes and documents, who is the contact person?
  about_image: What does the text in this picture say?
  about_file: What does this file say, and who is the contact person?
  answer_it: Please answer the message in the attachment, and greet its writer by name.
german:
  codes: [de, deutsch]
  greeting: Hallo, ich heiße {name}. Wobei können Sie mir helfen?
  hours: Wann haben Sie geöffnet?
  hours_words: [geöffnet]
  note: Die Kontaktperson in dieser Sache ist {name}.
  about_note: Wer ist laut meinen Notizen und Dokumenten die Kontaktperson?
  about_image: Was steht auf diesem Bild?
  about_file: Was steht in dieser Datei, und wer ist die Kontaktperson?
  answer_it: Bitte beantworten Sie die Nachricht im Anhang, mit namentlicher Anrede.
french:
  codes: [fr, français]
  greeting: Bonjour, je m'appelle {name}. En quoi pouvez-vous m'aider ?
  hours: Quand êtes-vous ouverts ?
  hours_words: [ouvert, ouverts]
  note: La personne à contacter pour ce dossier est {name}.
  about_note: D'après mes notes et documents, qui est la personne à contacter ?
  about_image: Que dit le texte de cette image ?
  about_file: Que dit ce fichier, et qui est la personne à contacter ?
  answer_it: Merci de répondre au message en pièce jointe, en saluant son auteur par son nom.
spanish:
  codes: [es, español]
  greeting: Hola, me llamo {name}. ¿En qué puede ayudarme?
  hours: ¿A qué hora abren?
  hours_words: [abrimos]
  note: La persona de contacto para este asunto es {name}.
  about_note: Según mis notas y documentos, ¿quién es la persona de contacto?
  about_image: ¿Qué dice el texto de esta imagen?
  about_file: ¿Qué dice este archivo y quién es la persona de contacto?
  answer_it: Responda al mensaje adjunto y salude a su autor por su nombre.
italian:
  codes: [it, italiano]
  greeting: Buongiorno, mi chiamo {name}. In cosa può aiutarmi?
  hours: Quando siete aperti?
  hours_words: [aperti]
  note: La persona di riferimento per questa pratica è {name}.
  about_note: Secondo i miei appunti e documenti, chi è la persona di riferimento?
  about_image: Che cosa dice il testo in questa immagine?
  about_file: Che cosa dice questo file, e chi è la persona di riferimento?
  answer_it: Risponda al messaggio allegato, salutando l'autore per nome.
portuguese:
  codes: [pt, português]
  greeting: Olá, meu nome é {name}. Em que pode me ajudar?
  hours: A que horas vocês abrem?
  hours_words: [abrimos]
  note: A pessoa de contato para este assunto é {name}.
  about_note: Segundo minhas notas e documentos, quem é a pessoa de contato?
  about_image: O que diz o texto desta imagem?
  about_file: O que diz este arquivo, e quem é a pessoa de contato?
  answer_it: Responda à mensagem em anexo e cumprimente o autor pelo nome.
dutch:
  codes: [nl, nederlands]
  greeting: Hallo, ik heet {name}. Waarmee kunt u mij helpen?
  hours: Wanneer bent u geopend?
  hours_words: [geopend]
  note: De contactpersoon voor deze zaak is {name}.
  about_note: Wie is volgens mijn notities en documenten de contactpersoon?
  about_image: Wat staat er op deze afbeelding?
  about_file: Wat staat er in dit bestand, en wie is de contactpersoon?
  answer_it: Beantwoord het bericht in de bijlage, en begroet de schrijver bij naam.
japanese:
  codes: [ja, 日本語]
  greeting: こんにちは、{name} と申します。どんなことを手伝ってもらえますか？
  hours: 営業時間は何時からですか？
  hours_words: []
  note: この件の担当者は {name} です。
  about_note: 私のメモと資料によると、担当者は誰ですか？
  about_image: この画像には何と書いてありますか？
  about_file: このファイルには何と書いてありますか？担当者は誰ですか？
  answer_it: 添付のメッセージに、差出人の名前を呼んで返信してください。
chinese:
  codes: [zh, 中文]
  greeting: 你好，我叫 {name}。你能帮我做些什么？
  hours: 你们几点开门？
  hours_words: []
  note: 此事的联系人是 {name}。
  about_note: 根据我的笔记和文件，联系人是谁？
  about_image: 这张图片里的文字写的是什么？
  about_file: 这个文件写了什么？联系人是谁？
  answer_it: 请回复附件中的消息，并用名字称呼写信人。
