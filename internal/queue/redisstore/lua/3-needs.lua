-- This is queue.LinkStore; queue.Links explains the words. Every job's hash has its
-- "outcome". That of a dependant also has the store's "verdict", the one that its
-- record has applied ("heeded"), whether its outcome "follows" the verdict, how many needs are
-- "unmet", the number of its "link", and its "rank" among the affected jobs.
local affected = prefix .. 'affected'
-- A list with four items for each outcome that is being spread: the job, the outcome,
-- and the numbers after which and up to which its links are still to get it.
local spreading = prefix .. 'spreading'
local function dependantsOf(name) return prefix .. 'dependants:' .. name end -- by link number
local function needsOf(name) return prefix .. 'needs:' .. name end -- the outcome of each
local function blockersOf(name) return prefix .. 'blockers:' .. name end -- the needs with a cause

local ranksPerPriority = 1e12

-- foundAffected is set if this step has given the workers something to do.
local foundAffected = false

local function unsettled() return links and call('EXISTS', affected, spreading) > 0 end

-- A later link has read the outcome for itself.
local function announce(name, outcome)
  if links and call('EXISTS', dependantsOf(name)) == 1 then call('RPUSH', spreading, name, outcome, 0, links) end
end

local function updateVerdict(name)
  local unmet, heeded, rank, isFollower, was =
    unpack(call('HMGET', jobKey(name), 'unmet', 'heeded', 'rank', 'follows', 'outcome'))
  local blocker = call('ZRANGE', blockersOf(name), 0, 0)[1]
  local verdict = blocker and call('HGET', needsOf(name), blocker) or unmet == '0' and met or ''
  local outcome = isFollower ~= '1' and was or blocker and verdict or ''
  call('HSET', jobKey(name), 'verdict', verdict, 'outcome', outcome)
  if outcome ~= was then announce(name, outcome) end
  if verdict == heeded then
    call('ZREM', affected, name)
  elseif call('ZADD', affected, rank, name) == 1 then
    foundAffected = true
  end
end

-- noteOutcome returns by how much the number of unmet needs changes.
local function noteOutcome(name, need, was, outcome)
  call('HSET', needsOf(name), need, outcome)
  if outcome ~= '' and outcome ~= met then
    call('ZADD', blockersOf(name), 0, need)
  elseif was ~= '' and was ~= met then
    call('ZREM', blockersOf(name), need)
  end
  return (outcome == met and 0 or 1) - (was == met and 0 or 1)
end

local function unlink(name)
  for _, need in ipairs(call('HKEYS', needsOf(name))) do call('ZREM', dependantsOf(need), name) end
  call('UNLINK', needsOf(name), blockersOf(name))
  call('ZREM', affected, name)
  call('HDEL', jobKey(name), 'verdict', 'heeded', 'follows', 'unmet', 'link', 'rank')
end

-- link takes the needs from ARGV.
local function link(name, from, to)
  links = string.format('%.0f', call('INCR', prefix .. 'links'))
  local unmet = 0
  for i = from, to do
    local need = ARGV[i]
    call('ZADD', dependantsOf(need), links, name)
    unmet = unmet + noteOutcome(name, need, met, call('HGET', jobKey(need), 'outcome') or removed .. need)
  end
  call('HSET', jobKey(name), 'unmet', unmet, 'link', links)
end

local function spread()
  local budget = linksPerStep
  while links and budget > 0 do
    local need, outcome, after, upTo = unpack(call('LRANGE', spreading, 0, 3))
    if not need then return end
    local page = call('ZRANGEBYSCORE', dependantsOf(need), '(' .. after, upTo, 'WITHSCORES', 'LIMIT', 0, budget)
    for i = 1, #page, 2 do
      local name = page[i]
      local was = call('HGET', needsOf(name), need)
      if was and was ~= outcome then
        call('HINCRBY', jobKey(name), 'unmet', noteOutcome(name, need, was, outcome))
        updateVerdict(name)
      end
    end
    if #page == 2 * budget then call('LSET', spreading, 2, page[#page]) else call('LTRIM', spreading, 4, -1) end
    budget = budget - math.max(1, #page / 2)
  end
end

-- mostUrgentAffected is the highest priority of a job that may be about to be ready, or nil.
local function mostUrgentAffected()
  local rank = links and call('ZRANGE', affected, 0, 0, 'WITHSCORES')[2]
  return rank and 0 - math.floor(tonumber(rank) / ranksPerPriority) or nil
end

function steps.affected(limit)
  if frozen() then return {'frozen'} end
  evenIfFull()
  spread()
  if call('EXISTS', spreading) == 1 then return {} end
  return appendJobs({}, call('ZRANGE', affected, 0, limit - 1))
end

function steps.awaited() return {tostring(call('SCARD', awaited) + (unsettled() and 1 or 0))} end

function steps.needed()
  for i = 3, links and #ARGV or 0 do
    if call('EXISTS', dependantsOf(ARGV[i])) == 1 then return {'true'} end
  end
  return {'false'}
end
