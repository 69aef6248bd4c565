# Google's Gemini API, as "gemini:MODEL". Needs GEMINI_API_KEY.
type: openai
base_url: https://generativelanguage.googleapis.com/v1beta/openai
api_key_env: GEMINI_API_KEY
