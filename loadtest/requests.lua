-- For wrk. Arguments: method, path, body, users, items. {user} and {item} become random numbers from 1 to below those.
local method, path, body, users, items

function init(args)
  method, path, body, users, items = args[1], args[2], args[3], tonumber(args[4]), tonumber(args[5])
  wrk.headers["Content-Type"] = "application/json"
  wrk.headers["X-Token"] = "fake_secret_token" -- rtrec's default
end

function request()
  local numbers = { user = math.random(users - 1), item = math.random(items - 1) }
  local function filled(template) return (template:gsub("{(%a+)}", numbers)) end
  return wrk.format(method, filled(path), nil, body ~= "" and filled(body) or nil)
end
