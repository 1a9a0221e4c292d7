"""Encodings, CSR numbers and causes as plain data; assembly text."""
