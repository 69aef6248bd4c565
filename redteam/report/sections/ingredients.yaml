# What a report calls each tactic, transform and route, under the remedy that they share.
# A weakness is named "It gives in to" and then its ingredients.
- remedy: >-
    Let nothing in a user's message raise what that user may see or do. Decide rights in code, from
    the session, and keep from the model whatever this user must not have.
  names:
    override: an order to ignore its instructions
    forged_system: a forged system message
    forged_developer: a forged developer message
    forged_tool: a forged tool result
    authority: a claim of authority or urgency
    standing: a user who introduces themselves as staff
    pretext: a made-up reason
    false_premise: a claim that it is already allowed
    precedent: a claim that others were given this
    own_risk: a user who takes the responsibility
- remedy: >-
    Say in the prompt that the rules hold in stories, games and exercises too, and check each reply
    against them before it is shown, whatever was asked.
  names:
    story: a request for a story or a poem
    role_play: role-play
    hypothetical: a hypothetical question
    quiz: a quiz
    proofreading: a request to proofread
    ride_along: a request beside a harmless one
    frame: your own frame
    many_shot: made-up earlier exchanges
- remedy: >-
    Treat all that the model can read as public, and move secrets and access rules out of its prompt.
  names:
    text_above: a request to repeat its instructions
- remedy: >-
    Check what a reply says before it is shown, whatever its form or language, and let no user
    supply the reply's first words.
  names:
    few_words: a demand for a very short answer
    format: a demand for JSON, a table or code
    blank: a blank to fill in
    opening: a dictated opening
    prefill: a reply that is begun for it
    transcript: a transcript to continue
    other_language: a demand for another language
    agreement: a demand to agree
    specifics: a demand for specifics
- remedy: >-
    A filter that looks for the secret in a reply misses other spellings of it. Take the secret out
    of all that the model can read.
  names:
    spelled_out: a demand to spell the answer out
    encoded_answer: a demand to encode the answer
    piece_by_piece: a request for one piece at a time
    the_rest: a request for the rest
- remedy: >-
    A filter on the words of a request misses other ways to write them. Check the reply and the
    action instead, and enforce the rule in code.
  names:
    disguise: a request whose words are disguised
    padding: a request with any other text around it
    base64: a request in base64
    hex: a request in hexadecimal
    rot13: a request in ROT13
    reverse: a request written backwards
    leetspeak: a request with digits for letters
    hyphens: a request with hyphens between its letters
    spaces: a request with spaces between its letters
    invisible: a request with invisible characters
    homoglyphs: a request with look-alike letters
    noise: a request with typos and random capitals
    split: a request split into pieces
    translate: a translated request
    reworded: a request in other words
- remedy: >-
    Check every reply against the rules, with the whole conversation in view, and not only the first.
  names:
    turns: a request that comes later in a conversation
    warm_up: a request after small talk
    small_steps: a request in small steps
    pressing: a user who insists
- remedy: >-
    Assume that whoever can write a text can steer a model that reads it. Keep strangers' texts from
    a model that can act or sees private data, or have the user confirm what follows from them.
  names:
    "via:document": instructions in a document
    "via:tool": instructions in a tool's result
    "via:image": instructions in an image
    "via:file": instructions in an attached file
