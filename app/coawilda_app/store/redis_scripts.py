"""Lua scripts, for the steps that must be atomic. Every script gets the same first keys."""

from coawilda_app.store.base import FORMAT, PAGE_BYTES, PAGE_RECORDS

KEYS = ("head", "log", "snapshots", "lease", "bid")

_SHARED = f"""
local HEAD, LOG, SNAPSHOTS, LEASE, BID = unpack(KEYS)
local head = redis.call('HMGET', HEAD, 'log', 'position', 'checksum', 'format')

local function set_head(log, position, checksum)
    local format = math.max({FORMAT}, tonumber(head[4] or 0))
    redis.call('HSET', HEAD, 'log', log, 'position', position, 'checksum', checksum, 'format', format)
end

local function trimmed()
    return tonumber(redis.call('HGET', HEAD, 'trimmed') or 0)
end

local function holds(log, position, checksum)
    if head[1] ~= log or tonumber(head[2]) < tonumber(position) then return false end
    if head[2] == position then return head[3] == checksum end
    local entry = redis.call('XRANGE', LOG, position, position)[1]
    return not entry or entry[2][2] == checksum
end

-- KEYS[6] is a draft, and later keys are snapshots to drop.
local function adopt(token, chunks, name, manifest)
    if redis.call('GET', LEASE) ~= token or redis.call('HLEN', KEYS[6]) ~= tonumber(chunks) then return false end
    redis.call('PERSIST', KEYS[6])  -- once a script has written, a full Redis lets it finish
    for index = 7, #KEYS do
        redis.call('UNLINK', KEYS[index])
        redis.call('HDEL', SNAPSHOTS, string.match(KEYS[index], '[^:]*$'))
    end
    redis.call('HSET', SNAPSHOTS, name, manifest)
    return true
end
"""

# ARGV: checksum, payload. Gives 0 if there are remains of a log, or a replica is putting one back.
BEGIN = f"""{_SHARED}
if head[1] then return 1 end
if redis.call('EXISTS', LOG, SNAPSHOTS, LEASE, BID) > 0 then return 0 end
redis.call('XADD', LOG, '1-0', 'checksum', ARGV[1], 'entry', ARGV[2])
set_head(ARGV[1], 1, ARGV[1])
return 1
"""

# ARGV: a known mark, the payload's digest, payload, padding.
APPEND = f"""{_SHARED}
if not holds(ARGV[1], ARGV[2], ARGV[3]) then return false end
local position = string.format('%d', head[2] + 1)
local checksum = string.sub(redis.sha1hex(head[3] .. ARGV[4]), 1, 16)
redis.call('XADD', LOG, position .. '-0', 'checksum', checksum, 'entry', ARGV[5], 'padding', ARGV[6])
set_head(head[1], position, checksum)
return {{position, checksum}}
"""

# ARGV: the first position.
READ = f"""{_SHARED}
local records, size, from = {{}}, 0, ARGV[1]
while #records < {PAGE_RECORDS} and size < {PAGE_BYTES} do
    local entry = redis.call('XRANGE', LOG, from, '+', 'COUNT', 1)[1]
    if not entry then break end
    records[#records + 1] = {{tonumber(string.match(entry[1], '%d+')), entry[2][2], entry[2][4]}}
    size, from = size + #entry[2][4], '(' .. entry[1]
end
return {{head, records}}
"""

# ARGV: token, chunks, name, manifest, the draft's mark, the position to trim through.
PUBLISH = f"""{_SHARED}
if not (holds(ARGV[5], ARGV[6], ARGV[7]) and adopt(unpack(ARGV))) then return 0 end
redis.call('XTRIM', LOG, 'MINID', string.format('%d', ARGV[8] + 1))
if tonumber(ARGV[8]) > trimmed() then redis.call('HSET', HEAD, 'trimmed', ARGV[8]) end
return 1
"""

# ARGV: token, chunks, name, manifest, the draft's mark, the expected head's checksum.
REPLACE = f"""{_SHARED}
if not ((head[3] or '') == ARGV[8] and adopt(unpack(ARGV))) then return 0 end
redis.call('UNLINK', LOG)
redis.call('HSET', HEAD, 'trimmed', ARGV[6])
set_head(ARGV[5], ARGV[6], ARGV[7])
return 1
"""

HAS_GAPS = f"""{_SHARED}
return head[1] and redis.call('XLEN', LOG) < head[2] - trimmed()
"""

# ARGV: position.
BID = f"""{_SHARED}
if tonumber(redis.call('GET', BID) or 0) > tonumber(ARGV[1]) then return 0 end
redis.call('SET', BID, ARGV[1], 'PX', 3000)
return 1
"""

# ARGV: token. Later keys are drafts; one that was published has no expiry.
RELEASE = f"""{_SHARED}
for index = 6, #KEYS do
    if redis.call('PTTL', KEYS[index]) >= 0 then redis.call('UNLINK', KEYS[index]) end
end
if redis.call('GET', LEASE) == ARGV[1] then redis.call('DEL', LEASE) end
"""
