-- A job is a hash. Beside its record and revision it has what the indexes need:
-- its state, its entry in a stream and which stream, and the topic of its owner.
-- "claim" is the time and the worker of an attempt that the record does not show yet.
local function jobKey(name) return prefix .. 'job:' .. name end

local function append(reply, name, revision, claim, record, verdict)
  local n = #reply
  reply[n + 1], reply[n + 2], reply[n + 3] = name, revision or '', claim or ''
  reply[n + 4], reply[n + 5] = record or '', verdict or ''
end

local function appendJob(reply, name)
  append(reply, name, unpack(call('HMGET', jobKey(name), 'revision', 'claim', 'record', 'verdict')))
end

local function appendJobs(reply, list)
  for _, name in ipairs(list) do appendJob(reply, name) end
  return reply
end

function steps.get()
  local reply = {}
  for i = 3, #ARGV do appendJob(reply, ARGV[i]) end
  return reply
end

-- Any further arguments are the states that are wanted.
function steps.list(cursor)
  local page = call('SSCAN', names, cursor, 'COUNT', 1000)
  local reply, wanted = {page[1]}, {}
  for i = 4, #ARGV do wanted[ARGV[i]] = true end
  for _, name in ipairs(page[2]) do
    local state = next(wanted) and call('HGET', jobKey(name), 'state')
    if not state or wanted[state] then appendJob(reply, name) end
  end
  return reply
end

function steps.output(name, from, to, limit)
  local chunks = {}
  for _, entry in ipairs(call('XRANGE', prefix .. 'output:' .. name, from .. '-1', to .. '-0', 'COUNT', limit)) do
    chunks[#chunks + 1] = string.match(entry[1], '%d+')
    chunks[#chunks + 1] = entry[2][1]
    chunks[#chunks + 1] = entry[2][2]
  end
  return chunks
end

function steps.rows(name) return call('HGETALL', prefix .. 'history:' .. name) end

function steps.due(limit)
  return appendJobs({firstScore(wake, '(' .. now)}, call('ZRANGEBYSCORE', wake, '-inf', now, 'LIMIT', 0, limit))
end

-- An owner's blobs are one hash, which the server deletes when the lease ends.
local function blobsOf(owner) return prefix .. 'blobs:' .. owner end

function steps.putBlob(owner, hash, data, milliseconds)
  call('HSET', blobsOf(owner), hash, data)
  call('PEXPIRE', blobsOf(owner), milliseconds)
  return {}
end

function steps.blob(owner, hash) return {call('HGET', blobsOf(owner), hash) or ''} end

function steps.keepBlobs(owner, milliseconds)
  call('PEXPIRE', blobsOf(owner), milliseconds)
  return {}
end

function steps.dropBlobs(owner)
  for i = 4, #ARGV do call('HDEL', blobsOf(owner), ARGV[i]) end
  return {}
end
