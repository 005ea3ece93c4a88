-- These files, in order, are one script that holds every step of the store. ARGV
-- is the caller's format, the step's name and its arguments. Open puts the queue's
-- constants before them: met, removed and linksPerStep.
--
-- All keys extend KEYS[1], whose hash tag puts them in one slot. Neither of the
-- two declared keys ever exists. While the slot moves between the nodes of a
-- Cluster, that makes both answer TRYAGAIN, where with one key they would run the
-- script on a part of the data.
local prefix = KEYS[1]
local call = redis.call
local steps = {}

local wake, starts, lateTimes = prefix .. 'wake', prefix .. 'starts', prefix .. 'late'
local names, awaited = prefix .. 'names', prefix .. 'unfinished'
local workers, leases = prefix .. 'workers', prefix .. 'leases'
local counts, failures = prefix .. 'counts', prefix .. 'failures'
local line, group = prefix .. 'line', 'workers'

-- links counts the jobs that have ever been linked to needs, so it is false where none has.
-- lanes is false unless a job in the ready queue has one.
local format, paused, links, lanes =
  unpack(call('MGET', prefix .. 'format', prefix .. 'paused', prefix .. 'links', prefix .. 'lanes'))
if format and format ~= ARGV[1] then
  local isOlder = (tonumber(format) or math.huge) < tonumber(ARGV[1])
  if not isOlder or (ARGV[2] ~= 'outdated' and ARGV[2] ~= 'beginMigration') then
    return redis.error_reply('WRONGFORMAT ' .. format)
  end
end

-- Microseconds, as text: Lua would write the number with too few digits.
local time = call('TIME')
local now = time[1] .. string.format('%06d', tonumber(time[2]))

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

local migrating = prefix .. 'upgrading'

local function outdated() return (format or ARGV[1]) ~= ARGV[1] or call('EXISTS', migrating) == 1 end

function steps.exists() return {tostring(format ~= false)} end

function steps.outdated() return {tostring(outdated())} end

function steps.beginMigration()
  if not outdated() then return {} end
  local live = liveWorkers()
  if #live == 0 then
    evenIfFull()
    call('MSET', prefix .. 'format', ARGV[1], migrating, 1)
  end
  return live
end

function steps.endMigration()
  call('DEL', migrating)
  return {}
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
