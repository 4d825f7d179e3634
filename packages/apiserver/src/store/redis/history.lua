-- Goes in front of commit.lua. History is an undo log: each change keeps what it replaced, so a create costs only
-- its header, and any past state is the present with the later changes taken back.
--
-- KEYS   (6) headers, (7) bodies: two streams by revision, so that a search reads no objects
--        (8) marks: 'LAST_REVISION BYTES LAST_TIME' for each full segment, which is dropped whole

local function openHistory(revision, now, bytesMax, retentionMs)
  local meta, headers, bodies, marks = KEYS[1], KEYS[6], KEYS[7], KEYS[8]
  local SEGMENTS, ENTRY_BYTES = 64, 32
  local whole = function(number) return string.format('%.0f', number) end

  local state = cjson.decode(redis.call('HGET', meta, 'history') or 'null')
  if bytesMax == 0 then
    if state ~= cjson.null then
      redis.call('UNLINK', headers, bodies, marks)
      redis.call('HDEL', meta, 'history')
    end
    return { record = function() end, close = function() end }
  end
  -- Revisions and times are kept as text, which JSON doesn't round.
  if state == cjson.null then
    state = { since = whole(revision), sinceTime = now, time = now, bytes = 0, segmentBytes = 0 }
  end
  -- Servers' clocks differ, and a search by time needs them in order.
  local time = tonumber(now) > tonumber(state.time) and now or state.time
  local history = {}

  function history.record(id, action, key, author, previous)
    -- Some kinds allow a line break in a name, and none a percent sign.
    local header = table.concat({ action, time, (string.gsub(key, '\n', '%%0A')), author }, '\n')
    redis.call('XADD', headers, id .. '-0', '', header)
    if previous ~= '' then
      redis.call('XADD', bodies, id .. '-0', '', previous)
    end
    if state.segmentBytes == 0 then
      state.segmentTime = time
    end
    local bytes = ENTRY_BYTES + #header + #previous
    state.bytes, state.segmentBytes = state.bytes + bytes, state.segmentBytes + bytes
    state.last, state.time = id, time
  end

  local function dropOldestSegment()
    local last, bytes, lastTime = string.match(redis.call('LINDEX', marks, 0) or '', '(%d+) (%d+) (%d+)')
    if not last or (state.bytes <= bytesMax and now - lastTime <= retentionMs) then
      return false
    end
    redis.call('XTRIM', headers, 'MINID', last .. '-1')
    redis.call('XTRIM', bodies, 'MINID', last .. '-1')
    redis.call('LPOP', marks)
    state.bytes, state.since, state.sinceTime = state.bytes - bytes, last, lastTime
    return true
  end

  function history.close()
    local isOld = state.segmentBytes > 0 and now - state.segmentTime >= retentionMs / SEGMENTS
    if isOld or state.segmentBytes >= bytesMax / SEGMENTS then
      redis.call('RPUSH', marks, table.concat({ state.last, whole(state.segmentBytes), state.time }, ' '))
      state.segmentBytes = 0
    end
    repeat until not dropOldestSegment()
    redis.call('HSET', meta, 'history', cjson.encode(state))
  end

  return history
end

