"""The paper's LLM operators, for any OpenAI-compatible server. Nothing here loads without `--llm`."""
