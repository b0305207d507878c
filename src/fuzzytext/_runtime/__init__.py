"""Threads, instruction sets, memory limits and progress bars."""
