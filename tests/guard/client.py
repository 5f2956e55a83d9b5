"""Calls tools through the official Python client, and prints each result as a line of JSON."""

import asyncio
import json
import os
import sys

from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.shared._httpx_utils import create_mcp_http_client


async def main(mode: str, door: str, calls: list[tuple[str, dict[str, object]]]) -> None:
    if door.startswith("http"):
        http = create_mcp_http_client(headers={"Authorization": f"Bearer {os.environ['COUNTERSIGN_TOKEN']}"})
        transport = streamable_http_client(door, http_client=http)
    else:
        transport = StdioServerParameters(command=door, args=["mcp", "--server", "git"], env=dict(os.environ))
    async with Client(transport, mode=mode) as client:
        print(json.dumps([client.protocol_version, [tool.name for tool in (await client.list_tools()).tools]]))
        for name, arguments in calls:
            print((await client.call_tool(name, arguments)).model_dump_json(by_alias=True))


for plan in json.loads(sys.argv[1]):
    asyncio.run(main(*plan))
