# Claude on Bedrock, as "bedrock-claude:MODEL". Needs AWS_REGION, and a key or the [bedrock] extra.
type: anthropic
cloud: bedrock
