-- Every step of the store: ARGV is the format version, the step's name and its
-- arguments. All keys extend KEYS[1], whose hash tag puts them in one slot.
local prefix = KEYS[1]
local line, wake = prefix .. 'line', prefix .. 'wake'
local names, unfinished = prefix .. 'names', prefix .. 'unfinished'
local workers, leases = prefix .. 'workers', prefix .. 'leases'
local group = 'workers'
-- A stream cannot be added to at its head, so entries that are to come first
-- stay pending under this consumer, which no worker can be named.
local front = '/front'
local call = redis.call

local format = call('GET', prefix .. 'format')
if format and (tonumber(format) or math.huge) > tonumber(ARGV[1]) then
  return redis.error_reply('NEWERFORMAT ' .. format)
end

-- Microseconds, as text: Lua would write the number with too few digits.
local time = call('TIME')
local now = time[1] .. string.format('%06d', tonumber(time[2]))

local function create()
  if not format then
    call('SET', prefix .. 'format', ARGV[1])
    redis.pcall('XGROUP', 'CREATE', line, group, '0', 'MKSTREAM')
  end
end

local function record(name) return call('HGET', prefix .. 'job:' .. name, 'record') or '' end

local function records(list, into)
  for _, name in ipairs(list) do into[#into + 1] = record(name) end
  return into
end

local function pending(consumer, limit)
  return format and call('XPENDING', line, group, '-', '+', limit, consumer) or {}
end

local function held(consumer, limit, into)
  for _, entry in ipairs(pending(consumer, limit)) do
    into[#into + 1] = record(call('XRANGE', line, entry[1], entry[1])[1][2][2])
  end
  return into
end

local function firstScore(from)
  return call('ZRANGEBYSCORE', wake, from, '+inf', 'WITHSCORES', 'LIMIT', 0, 1)[2] or ''
end

local steps = {}

function steps.get()
  local found = {}
  for i = 3, #ARGV do found[i - 2] = record(ARGV[i]) end
  return found
end

function steps.list(cursor)
  local page = call('SSCAN', names, cursor, 'COUNT', 1000)
  return records(page[2], {page[1]})
end

function steps.output(name, after, limit)
  local chunks = {}
  for _, entry in ipairs(call('XRANGE', prefix .. 'output:' .. name, after .. '-1', '+', 'COUNT', limit)) do
    chunks[#chunks + 1] = string.match(entry[1], '%d+')
    chunks[#chunks + 1] = entry[2][1]
    chunks[#chunks + 1] = entry[2][2]
  end
  return chunks
end

function steps.unfinished() return {tostring(call('SCARD', unfinished))} end

function steps.due(limit)
  return records(call('ZRANGEBYSCORE', wake, '-inf', now, 'LIMIT', 0, limit), {firstScore('(' .. now)})
end

function steps.take(worker, limit)
  local taken = {}
  if tonumber(call('ZSCORE', leases, worker) or 0) <= tonumber(now) then return taken end
  for _, entry in ipairs(pending(front, limit)) do
    taken[#taken + 1] = record(call('XCLAIM', line, group, worker, 0, entry[1])[1][2][2])
  end
  local more = tonumber(limit) - #taken
  local read = more > 0 and call('XREADGROUP', 'GROUP', group, worker, 'COUNT', more, 'STREAMS', line, '>')
  for _, entry in ipairs(read and read[1] and read[1][2] or {}) do
    taken[#taken + 1] = record(entry[2][2])
  end
  return taken
end

local all = 1000000

function steps.held(worker) return held(worker, all, {}) end

function steps.abandoned()
  local found = {}
  for _, worker in ipairs(call('ZRANGEBYSCORE', leases, '-inf', now)) do
    local before = #found
    if #held(worker, all, found) == before then
      call('XGROUP', 'DELCONSUMER', line, group, worker)
      call('ZREM', leases, worker)
      call('HDEL', workers, worker)
    end
  end
  return found
end

function steps.beat(worker, lease, description)
  create()
  format = ARGV[1]
  call('ZADD', leases, string.format('%.0f', tonumber(now) + tonumber(lease)), worker)
  call('HSET', workers, worker, description)
  local waiting = call('XLEN', line) > call('XPENDING', line, group)[1] or #pending(front, 1) > 0
  return {
    tostring(#pending(worker, 1) > 0),
    tostring(waiting),
    tostring(call('ZCOUNT', leases, '-inf', now) > 0),
    firstScore('-inf'),
  }
end

function steps.workers()
  local found = {}
  for i, worker in ipairs(call('ZRANGEBYSCORE', leases, '(' .. now, '+inf')) do
    found[i] = call('HGET', workers, worker)
  end
  return found
end

local function move(name, job, how)
  local entry = call('HGET', job, 'entry')
  if how == 'front' and entry and #call('XCLAIM', line, group, front, 0, entry, 'JUSTID') > 0 then return end
  if entry then
    call('XACK', line, group, entry)
    call('XDEL', line, entry)
    call('HDEL', job, 'entry')
  end
  if how ~= 'leave' then call('HSET', job, 'entry', call('XADD', line, '*', 'name', name)) end
end

-- A change is ten arguments, then its topics, then three for each chunk.
local function apply(at)
  local name, expect, revision, data, wakeAt, isUnfinished, how, drop, topics, chunks = unpack(ARGV, at, at + 9)
  local job, output = prefix .. 'job:' .. name, prefix .. 'output:' .. name
  if how ~= 'stay' then move(name, job, how) end
  if wakeAt == '' then call('ZREM', wake, name) else call('ZADD', wake, wakeAt, name) end
  call(isUnfinished == '1' and 'SADD' or 'SREM', unfinished, name)
  if revision == '' then
    call('UNLINK', job, output)
    call('SREM', names, name)
  else
    call('HSET', job, 'revision', revision, 'record', data)
    if expect == '' then call('SADD', names, name) end
  end
  at = at + 10 + topics
  for i = at, at + 3 * chunks - 1, 3 do call('XADD', output, ARGV[i] .. '-0', ARGV[i + 1], ARGV[i + 2]) end
  if drop ~= '0' then call('XTRIM', output, 'MINID', drop .. '-1') end
  -- A script is not undone by an error, and an ACL may forbid the channel.
  for i = at - topics, at - 1 do redis.pcall('PUBLISH', prefix .. ARGV[i], name) end
end

function steps.commit()
  local starts, at, repeated, conflict = {}, 3, true, false
  while at <= #ARGV do
    local revision = call('HGET', prefix .. 'job:' .. ARGV[at], 'revision') or ''
    conflict = conflict or revision ~= ARGV[at + 1]
    repeated = repeated and revision == ARGV[at + 2]
    starts[#starts + 1] = at
    at = at + 10 + ARGV[at + 8] + 3 * ARGV[at + 9]
  end
  if repeated then return {} end
  if conflict then return {'conflict'} end
  create()
  for _, start in ipairs(starts) do apply(start) end
  return {}
end

local reply = steps[ARGV[2]](ARGV[3], ARGV[4], ARGV[5])
reply[#reply + 1] = now
return reply
