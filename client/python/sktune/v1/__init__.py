"""The protocol's messages. After changing sktune.proto, run this in the repository's root:

protoc -I proto --python_out client/python --pyi_out client/python sktune/v1/sktune.proto
"""
