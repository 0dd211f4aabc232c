"""The embedded model: llama.cpp in a supervised child process, and the files that it runs."""
