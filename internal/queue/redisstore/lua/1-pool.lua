-- These files, in order, are one script that holds every step of the store. ARGV
-- is the newest format that the caller knows, the step's name and its arguments.
--
-- All keys extend KEYS[1], whose hash tag puts them in one slot. Neither of the
-- two declared keys ever exists. While the slot moves between the nodes of a
-- Cluster, that makes both answer TRYAGAIN, where with one key they would run the
-- script on a part of the data.
local prefix = KEYS[1]
local call = redis.call
local steps = {}

local wake, starts = prefix .. 'wake', prefix .. 'starts'
local names, awaited = prefix .. 'names', prefix .. 'unfinished'
local workers, leases = prefix .. 'workers', prefix .. 'leases'
local counts, failures = prefix .. 'counts', prefix .. 'failures'
local line, group = prefix .. 'line', 'workers'

-- links counts the jobs that have ever been linked to needs, so it is false where none has.
local format, upgrading, paused, links = unpack(call('MGET', prefix .. 'format', prefix .. 'upgrading', prefix .. 'paused', prefix .. 'links'))
if format and (tonumber(format) or math.huge) > tonumber(ARGV[1]) then
  return redis.error_reply('NEWERFORMAT ' .. format)
end

-- Microseconds, as text: Lua would write the number with too few digits.
local time = call('TIME')
local now = time[1] .. string.format('%06d', tonumber(time[2]))

-- stage is a queue.Stage.
local function stage() return format == '1' and 0 or upgrading and 1 or 2 end

-- A server that is over its maxmemory judges a script by its first write, and lets
-- one that began by deleting go on to add. Each of these is such a first write,
-- and changes nothing in a pool that exists.
local function evenIfFull() call('DEL', prefix) end
local function unlessFull() call('SETNX', prefix .. 'format', ARGV[1]) end

local function create()
  if not format then
    format = ARGV[1]
    call('SET', prefix .. 'format', format)
    redis.pcall('XGROUP', 'CREATE', line, group, '0', 'MKSTREAM')
  end
end

-- A script is not undone by an error, and an ACL may forbid the channel.
local function notify(topic, name) redis.pcall('PUBLISH', prefix .. topic, name) end

local function firstScore(key, from)
  return call('ZRANGEBYSCORE', key, from, '+inf', 'WITHSCORES', 'LIMIT', 0, 1)[2] or ''
end

-- The changes to the counts are gathered, and stored at the end of the step.
local recounted = {}

local function recount(from, to)
  if from then recounted[from] = (recounted[from] or 0) - 1 end
  if to then recounted[to] = (recounted[to] or 0) + 1 end
end

local function storeCounts()
  for state, change in pairs(recounted) do
    if change ~= 0 and call('HINCRBY', counts, state, change) == 0 then call('HDEL', counts, state) end
  end
end

local function liveWorkers() return call('ZRANGEBYSCORE', leases, '(' .. now, '+inf') end

function steps.upgrade(to)
  local old = {}
  for _, worker in ipairs(stage() == 0 and liveWorkers() or {}) do
    if not string.find(call('HGET', workers, worker) or '', '"format":', 1, true) then old[#old + 1] = worker end
  end
  if #old > 0 or tonumber(to) <= stage() then return old end
  evenIfFull()
  format, upgrading = ARGV[1], to == '1'
  call('SET', prefix .. 'format', format)
  if upgrading then call('SET', prefix .. 'upgrading', 1) else call('DEL', prefix .. 'upgrading') end
  return old
end

local freezes = prefix .. 'freezes'

local function frozen() return call('ZCOUNT', freezes, '(' .. now, '+inf') > 0 end

function steps.freeze(holder, milliseconds)
  evenIfFull()
  if milliseconds == '0' then
    call('ZREM', freezes, holder)
    notify('due', '')
    notify('ready', '')
  else
    call('ZADD', freezes, string.format('%.0f', tonumber(now) + milliseconds * 1000), holder)
    call('PEXPIRE', freezes, milliseconds)
  end
  return {}
end

function steps.pause(on)
  evenIfFull()
  create()
  if on == '1' then
    call('SET', prefix .. 'paused', 1)
  else
    call('DEL', prefix .. 'paused')
    notify('ready', '')
  end
  return {}
end
