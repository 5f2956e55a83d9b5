import { describe, expect, test } from 'vitest';
import { type Json, stockGate } from '../harness';
import { connectMcp, eras, postMcp, rawCall } from '../harness/mcp';

describe.each(eras)('the official %s client', (era) => {
  test('reaches every case through the four fixed tools', async () => {
    const { agent, id } = await stockGate();
    const mcp = await connectMcp(agent, '/mcp', era);
    expect(await mcp.names()).toEqual(['list_cases', 'open_case', 'get_case', 'call_tool']);
    const { result } = await mcp.answer('list_cases');
    expect([result.cases[0].id, result.playbooks[0].name]).toEqual([id, 'stock']);
    const opened = await mcp.answer('open_case', { playbook: 'stock', input: { item: 'nuts' } });
    expect(opened.result.tools.find((tool: Json) => tool.name === 'ship').inputSchema.required).toEqual(['count']);
    const packed = await mcp.call('call_tool', { case: opened.result.id, tool: 'pack' });
    expect(JSON.parse(packed.content[0].text)).toEqual(packed.structuredContent);
    expect((await mcp.answer('get_case', { case: opened.result.id })).tools).toEqual(['count', 'unpack', 'get_proposal']);
    expect(await mcp.call('get_case', { case: 'c_none' })).toMatchObject({ isError: true, structuredContent: { code: 'NOT_FOUND' } });
    expect((await mcp.answer('get_case', { id })).code).toBe('INVALID_ARGUMENTS');
    await expect(mcp.call('ship')).rejects.toThrow(/call_tool/);
  });

  test('hears when a call or the clock alone changes the list', async () => {
    const later = `  recount:\n    when: "'pack' in ran && now > ran.pack + duration('2s')"\n    observe: stock.get\n`;
    const { agent, operator, id } = await stockGate({ playbook: (text) => text + later });
    const mcp = await connectMcp(agent, `/mcp/cases/${id}`, era);
    expect(await mcp.names()).toEqual(['count', 'ship', 'pack', 'get_proposal']);
    await operator.call(id, 'pack');
    await expect.poll(() => mcp.listChanges).toBe(2);
    expect(await mcp.names()).toEqual(['count', 'unpack', 'recount', 'get_proposal']);
    expect(await mcp.call('ship', { count: 1 })).toMatchObject({ isError: true, structuredContent: { code: 'TOOL_NOT_AVAILABLE' } });
  });

  test('gets progress while a call waits, and then the result', async () => {
    const { site, agent, operator, id } = await stockGate();
    const mcp = await connectMcp(agent, `/mcp/cases/${id}`, era);
    const progress: Json[] = [];
    const waiting = mcp.answer('ship', { count: 5 }, { onprogress: (note) => progress.push(note) });
    const card = await operator.nextPending();
    await expect.poll(() => progress[0]?.message).toContain(card.url);
    await operator.approve(card);
    expect((await waiting).status).toBe('done');
    expect(site.effects()).toHaveLength(1);
  });

  test('that times out collects the one result later', async () => {
    const { site, agent, operator, id } = await stockGate();
    const mcp = await connectMcp(agent, `/mcp/cases/${id}`, era);
    await expect(mcp.call('ship', { count: 5 }, { timeout: 1500 })).rejects.toThrow(/timed out/);
    const card = await operator.nextPending();
    await mcp.list();
    await operator.approve(card);
    await operator.reaches(card, 'done');
    expect(await mcp.answer('ship', { count: 5 })).toMatchObject({ status: 'done', proposal: { id: card.id } });
    expect(site.effects()).toHaveLength(1);
  });
});

test("a cancellation withdraws the proposal, and another client's does not", async () => {
  const { agent, operator, id } = await stockGate();
  const [endpoint, stop] = [`/mcp/cases/${id}`, new AbortController()];
  const waiting = (await connectMcp(agent, endpoint)).call('ship', { count: 5 }, { signal: stop.signal });
  const card = await operator.nextPending();
  await postMcp(agent, endpoint, { method: 'notifications/cancelled', params: { requestId: 1 } }, { 'mcp-session-id': 'other' });
  expect((await operator.proposal(card)).status).toBe('pending');
  stop.abort('The user pressed Escape.');
  await expect(waiting).rejects.toThrow();
  expect((await operator.reaches(card, 'void')).code).toBe('CANCELLED');
});

test('arguments that two parsers could read differently are refused', async () => {
  const { agent, operator, id } = await stockGate();
  for (const args of ['{"count":1,"count":40}', '{"count":123456789012345678901234567890}', '[1]']) {
    const { json } = await postMcp(agent, `/mcp/cases/${id}`, rawCall('ship', args));
    expect(json.result.structuredContent.code).toBe('INVALID_ARGUMENTS');
  }
  expect(await operator.pending()).toEqual([]);
});

test('a message that is not one request gets the error that JSON-RPC names', async () => {
  const { gate, agent } = await stockGate();
  const code = async (body: string | object) => (await postMcp(agent, '/mcp', body)).json.error.code;
  expect(await code('{"jsonrpc":')).toBe(-32700);
  expect(await code('[{"jsonrpc":"2.0","id":1,"method":"ping"}]')).toBe(-32600);
  expect(await code({ id: {}, method: 'ping' })).toBe(-32600);
  expect(await code(rawCall('list_cases', '{}', ',"name":"open_case"'))).toBe(-32600);
  expect(await code({ id: 1, method: 'tools/call' })).toBe(-32602);
  expect(await code({ id: 1, method: 'resources/list' })).toBe(-32601);
  expect((await postMcp(gate.as('cs_wrong'), '/mcp', { id: 1, method: 'ping' })).status).toBe(401);
  expect((await postMcp(agent, '/mcp/cases/c_none', { id: 1, method: 'initialize', params: {} })).status).toBe(404);
});
