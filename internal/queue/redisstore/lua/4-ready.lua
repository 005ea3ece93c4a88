-- The ready queue is a stream for each priority, whose consumer group says who
-- holds each job. That of priority 0 is always there. The others exist, and are
-- listed in this sorted set, while they have entries. A "priority" may end in a slash
-- and the name of a queue.Lane.
local priorities = prefix .. 'priorities'
-- A stream cannot be added to at its head, so entries that are to come first
-- stay pending under this consumer, which no worker can be named.
local front = '/front'
local all = 1000000

local function streamOf(priority) return priority == '0' and line or line .. ':' .. priority end

-- streams lists them, the most urgent first, down to a priority if one is given.
local function streams(least)
  if not format then return {} end
  local list, higher = {}, 0
  for i, priority in ipairs(call('ZREVRANGEBYSCORE', priorities, '+inf', least or '-inf')) do
    list[i] = streamOf(priority)
    if tonumber(string.match(priority, '^[^/]*')) > 0 then higher = i end
  end
  if not least or least <= 0 then table.insert(list, higher + 1, line) end
  return list
end

local function pending(stream, consumer, limit) return call('XPENDING', stream, group, '-', '+', limit, consumer) end

local function nameAt(stream, id) return call('XRANGE', stream, id, id)[1][2][2] end

-- move returns the job's entry in its stream afterwards, or ''.
local function move(name, how, entry, from, to)
  local stream = streamOf(from)
  if entry ~= '' then
    if how == 'front' and from == to and #call('XCLAIM', stream, group, front, 0, entry, 'JUSTID') > 0 then
      return entry
    end
    call('XACK', stream, group, entry)
    call('XDEL', stream, entry)
    if from ~= '0' and call('XLEN', stream) == 0 then
      call('DEL', stream)
      call('ZREM', priorities, from)
      if lanes and not string.find(table.concat(call('ZRANGE', priorities, 0, -1)), '/', 1, true) then
        call('DEL', prefix .. 'lanes')
        lanes = false
      end
    end
  end
  if how == 'leave' then return '' end
  if to ~= '0' and call('ZADD', priorities, string.match(to, '^[^/]*'), to) == 1 then
    if string.find(to, '/', 1, true) then lanes = call('SET', prefix .. 'lanes', 1) end
    call('XGROUP', 'CREATE', streamOf(to), group, '0', 'MKSTREAM')
  end
  return call('XADD', streamOf(to), '*', 'name', name)
end

local function laneOf(stream) return string.match(string.sub(stream, #line + 1), '/(.*)') or '' end

-- take returns the names of the jobs that it has given to the worker.
local function take(worker, limit, lane)
  local taken = {}
  if paused or frozen() or tonumber(call('ZSCORE', leases, worker) or 0) <= tonumber(now) then return taken end
  for _, stream in ipairs(streams(mostUrgentAffected())) do
    local wanted = laneOf(stream) == lane
    for _, entry in ipairs(wanted and #taken < limit and pending(stream, front, limit - #taken) or {}) do
      taken[#taken + 1] = call('XCLAIM', stream, group, worker, 0, entry[1])[1][2][2]
    end
    local read = wanted and #taken < limit and
      call('XREADGROUP', 'GROUP', group, worker, 'COUNT', limit - #taken, 'STREAMS', stream, '>')
    for _, entry in ipairs(read and read[1] and read[1][2] or {}) do taken[#taken + 1] = entry[2][2] end
  end
  return taken
end

-- start is take, and begins an attempt of each job.
local function start(reply, worker, limit, lane)
  local claim = now .. ' ' .. worker
  for _, name in ipairs(take(worker, limit, lane or '')) do
    local revision, record, topic, verdict =
      unpack(call('HMGET', jobKey(name), 'revision', 'record', 'topic', 'verdict'))
    if revision then -- Its key may have been evicted.
      revision = revision .. '+'
      call('HSET', jobKey(name), 'revision', revision, 'claim', claim, 'state', 'running')
      recount('ready', 'running')
      notify('job:' .. name, name)
      if topic and topic ~= '' then notify(topic, name) end
    end
    append(reply, name, revision, claim, record, verdict)
  end
  return reply
end

function steps.takeFrom(worker, lane, laneGroup, most)
  local running = 0
  for _, stream in ipairs(most ~= '0' and streams() or {}) do
    if string.sub(laneOf(stream), 1, #laneGroup) == laneGroup then
      running = running + call('XPENDING', stream, group)[1] - #pending(stream, front, all)
    end
  end
  if most ~= '0' and running >= tonumber(most) then return {} end
  evenIfFull()
  return start({}, worker, 1, lane)
end

local function held(worker, limit)
  local found = {}
  for _, stream in ipairs(streams()) do
    for _, entry in ipairs(pending(stream, worker, limit)) do found[#found + 1] = nameAt(stream, entry[1]) end
  end
  return found
end

function steps.held(worker) return appendJobs({}, held(worker, all)) end

local function forget(worker)
  for _, stream in ipairs(streams()) do call('XGROUP', 'DELCONSUMER', stream, group, worker) end
  call('ZREM', leases, worker)
  call('HDEL', workers, worker)
end

function steps.abandoned()
  evenIfFull()
  local reply = {}
  for _, worker in ipairs(call('ZRANGEBYSCORE', leases, '-inf', now)) do
    local left = held(worker, all)
    appendJobs(reply, left)
    if #left == 0 then forget(worker) end
  end
  return reply
end

-- heads returns the names of the first jobs that wait in each stream. An entry
-- that was delivered is pending until it is deleted, so the rest come after those.
local function heads()
  local found = held(front, 1)
  for _, stream in ipairs(streams()) do
    local lastPending = call('XPENDING', stream, group)[3]
    local first = call('XRANGE', stream, lastPending and '(' .. lastPending or '-', '+', 'COUNT', 1)[1]
    if first then found[#found + 1] = first[2][2] end
  end
  return found
end

function steps.beat(worker, lease, description)
  evenIfFull()
  create()
  call('SETNX', prefix .. 'created', now)
  call('ZADD', leases, string.format('%.0f', tonumber(now) + tonumber(lease)), worker)
  call('HSET', workers, worker, description)
  local holding = #held(worker, 1) > 0
  if lease == '0' and not holding then forget(worker) end
  return {
    tostring(holding),
    tostring(not paused and #heads() > 0),
    tostring(call('ZCOUNT', leases, '-inf', now) > 0),
    firstScore(wake, '-inf'),
    call('GET', prefix .. 'created'),
  }
end

function steps.workers()
  local found = {}
  for i, worker in ipairs(liveWorkers()) do found[i] = call('HGET', workers, worker) end
  return found
end

-- Each list in the reply follows its length.
function steps.tally(overdue, lateBy, mostLate)
  local late = call('ZCOUNT', starts, '-inf', overdue)
  local reply = {tostring(paused ~= false), firstScore(starts, '-inf'), tostring(late), steps.awaited()[1]}
  local lateJobs = appendJobs({}, call('ZRANGEBYSCORE', lateTimes, '-inf', lateBy, 'LIMIT', 0, mostLate))
  for _, list in ipairs({call('HGETALL', counts), call('LRANGE', failures, 0, -1), lateJobs}) do
    reply[#reply + 1] = tostring(#list)
    for _, item in ipairs(list) do reply[#reply + 1] = item end
  end
  return appendJobs(reply, heads())
end
