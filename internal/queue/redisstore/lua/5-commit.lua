-- A change is its number of arguments, these fixed ones, and then operations that
-- each begin with their name.
local fixed = 13

local operations, anyFinished, anyReady = {}, false, false

-- Notifications go out when the step has ended, so one about ready jobs is enough.
function operations.topic(name, at)
  local topic = ARGV[at]
  if topic == 'finished' then
    anyFinished = true
  elseif topic ~= 'ready' or not anyReady then
    anyReady = anyReady or topic == 'ready'
    notify(topic, name)
  end
  return 1
end

function operations.late(name, at)
  call('ZADD', lateTimes, ARGV[at], name)
  return 1
end

function operations.chunk(name, at)
  call('XADD', prefix .. 'output:' .. name, ARGV[at] .. '-0', ARGV[at + 1], ARGV[at + 2])
  return 3
end

function operations.dropOutput(name, at)
  local output, from, to = prefix .. 'output:' .. name, ARGV[at], ARGV[at + 1]
  if from == '0' then
    call('XTRIM', output, 'MINID', to .. '-1')
  else
    for _, entry in ipairs(call('XRANGE', output, from .. '-1', to .. '-0')) do call('XDEL', output, entry[1]) end
  end
  return 2
end

function operations.row(name, at)
  call('HSET', prefix .. 'history:' .. name, ARGV[at], ARGV[at + 1])
  return 2
end

function operations.dropRow(name, at)
  call('HDEL', prefix .. 'history:' .. name, ARGV[at])
  return 1
end

function operations.failure(_, at)
  call('LPUSH', failures, ARGV[at])
  call('LTRIM', failures, 0, ARGV[at + 1] - 1)
  return 2
end

function operations.link(name, at, was)
  if was.link then unlink(name) end
  if ARGV[at] ~= '0' then link(name, at + 1, at + ARGV[at]) end
  return 1 + ARGV[at]
end

function operations.applied(name, at)
  local rank = string.format('%.0f', call('HGET', jobKey(name), 'link') - ARGV[at + 2] * ranksPerPriority)
  call('HSET', jobKey(name), 'heeded', ARGV[at], 'follows', ARGV[at + 1], 'rank', rank)
  updateVerdict(name)
  return 3
end

local function schedule(index, score, name)
  if score == '' then call('ZREM', index, name) else call('ZADD', index, score, name) end
end

local function readJob(name)
  local was = call('HMGET', jobKey(name), 'revision', 'state', 'entry', 'priority', 'outcome', 'link')
  return {revision = was[1], state = was[2], entry = was[3], priority = was[4], outcome = was[5], link = was[6]}
end

local function apply(at, was)
  local name, _, how, revision, record, state, priority, topic, wakeAt, startAt, isAwaited, outcome, follows =
    unpack(ARGV, at + 1, at + fixed)
  local job, entry, from = jobKey(name), was.entry or '', was.priority or '0'
  if follows == '1' then outcome = was.outcome or '' end
  if outcome ~= was.outcome then announce(name, outcome) end
  if how == 'stay' then priority = from else entry = move(name, how, entry, from, priority) end
  schedule(wake, wakeAt, name)
  call(isAwaited == '1' and 'SADD' or 'SREM', awaited, name)
  if revision == '' then
    call('UNLINK', job, prefix .. 'output:' .. name, prefix .. 'history:' .. name)
    call('SREM', names, name)
  else
    call('HSET', job, 'revision', revision, 'record', record, 'entry', entry, 'state', state, 'priority', priority,
      'topic', topic, 'claim', '', 'outcome', outcome)
    if not was.revision then call('SADD', names, name) end
  end
  recount(was.state, revision ~= '' and state)
  if startAt ~= '' or was.revision then schedule(starts, startAt, name) end
  if was.revision then call('ZREM', lateTimes, name) end
  local last = at + ARGV[at]
  at = at + fixed + 1
  while at <= last do at = at + 1 + operations[ARGV[at]](name, at + 1, was) end
end

-- The reply is 'conflict', or else 'done' and the jobs that the worker has started.
function steps.commit(isNew, worker, limit)
  local places, before, repeated, conflict = {}, {}, true, false
  local at = 6
  while at <= #ARGV do
    local was = readJob(ARGV[at + 1])
    conflict = conflict or (was.revision or '') ~= ARGV[at + 2]
    repeated = repeated and (was.revision or '') == ARGV[at + 4]
    places[#places + 1], before[#places + 1] = at, was
    at = at + 1 + ARGV[at]
  end
  if conflict and not repeated then return {'conflict'} end
  if isNew == '1' and not repeated then unlessFull() else evenIfFull() end
  if not repeated then
    create()
    for i, place in ipairs(places) do apply(place, before[i]) end
    spread()
    if anyFinished and not unsettled() and call('SCARD', awaited) == 0 then notify('finished', '') end
  end
  return limit == '0' and {'done'} or start({'done'}, worker, tonumber(limit))
end

local reply = steps[ARGV[2]](ARGV[3], ARGV[4], ARGV[5], ARGV[6])
storeCounts()
if foundAffected then notify('due', '') end
reply[#reply + 1] = tostring(lanes ~= false)
reply[#reply + 1] = tostring(unsettled())
reply[#reply + 1] = now
return reply
