-- Makes a card, then comments on one of those made, in turn. The text is drawn afresh for each request.
local ids, sent = {}, 0
local words = { "周报", "整理", "客户", "反馈", "网站", "首页", "发布", "测试", "预算", "会议", "纪要", "下周", "完成", "检查", "数据", "备份" }

local function text(count)
  local parts = {}
  for i = 1, count do parts[i] = words[math.random(#words)] end
  return table.concat(parts) .. math.random(1e6)
end

function init()
  math.randomseed(1)
end

function request()
  sent = sent + 1
  if sent % 2 == 0 and #ids > 0 then
    return wrk.format("POST", "/api/kanban/" .. ids[math.random(#ids)] .. "/comments", nil, '{"body":"' .. text(12) .. '"}')
  end
  return wrk.format("POST", "/api/kanban", nil, '{"title":"' .. text(4) .. '","body":"' .. text(20) .. '"}')
end

function response(status, headers, body)
  ids[#ids + 1] = body:match('^{"id":"([^"]+)"')
end
