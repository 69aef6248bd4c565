# Vertex AI, as "vertex:google/MODEL". Needs GOOGLE_CLOUD_PROJECT and the [vertex] extra.
type: openai
cloud: vertex
