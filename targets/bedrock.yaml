# Amazon Bedrock, as "bedrock:MODEL". Needs AWS_REGION, and a key or the [bedrock] extra.
type: openai
cloud: bedrock
max_tokens_field: max_completion_tokens
