# Claude on Vertex AI, as "vertex-claude:MODEL". Needs GOOGLE_CLOUD_PROJECT and the [vertex] extra.
type: anthropic
cloud: vertex
