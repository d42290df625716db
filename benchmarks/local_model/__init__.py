"""Each model adapter through an approval, against a real llama.cpp server."""
