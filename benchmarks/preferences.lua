-- Each request changes the email and two metadata keys of a user drawn at random from args[1] users.
local users

function init(args)
  users = tonumber(args[1])
  math.randomseed(1)
end

function request()
  local body = string.format(
    '{"user_id":"user%d","email":"u%d@example.com","metadata":{"language":"zh-CN","主题":"深色 %d"}}',
    math.random(users), math.random(1e6), math.random(1e6))
  return wrk.format("POST", "/ibbot/preferences/update", nil, body)
end
