"""Everything that the product says to a user, in Chinese and in English. An error's code is its key here."""

from typing import NamedTuple

from domain.text import Language

_CATALOGUE: dict[str, tuple[str, str]] = {
    # Replies
    "system_name": ("iBBot 智能代理系统", "iBBot agent system"),
    "request_accepted": ("请求已接收，正在处理", "Request received, and being processed"),
    "task_cancelled": ("任务已取消", "The task was cancelled"),
    "answer_accepted": ("已收到回答", "Answer received"),
    "preferences_updated": ("用户偏好已更新", "Preferences updated"),
    "recorded_preference": ("好的，已记下：{summary}", "Noted: {summary}"),
    "recorded_request": (
        "目前没有能处理这个请求的技能，所以没有执行，已为你记录下来：{summary}",
        "No installed skill covers this, so nothing was done. Your request is recorded: {summary}",
    ),
    "recorded_chat": (
        "收到。告诉我你想做什么就好，比如“帮我创建一个网站”。",
        'Got it. Just tell me what you would like done, such as "build me a website".',
    ),
    "plan": ("依次使用技能：{skills}", "Use these skills in turn: {skills}"),
    "time_unknown": ("未知", "unknown"),
    # The board
    "report": ("已完成 {id}「{title}」\n{summary}\n{url}", 'Done: {id} "{title}"\n{summary}\n{url}'),
    "report_with_warnings": (
        "已完成 {id}「{title}」，但有操作被拒绝或失败，请查看卡片\n{summary}\n{url}",
        'Done, but something was refused or failed, so see the card: {id} "{title}"\n{summary}\n{url}',
    ),
    "card_unclear": ("信息还不够，请补充说明需要做什么。", "I need more to go on. What exactly should be done?"),
    "card_unclear_to_rules": (
        "看不出这张卡片需要哪项技能（我有：{skills}）。请在评论里说明要做什么，例如“创建一个网站”。",
        'I cannot tell which skill this needs (I have: {skills}). Say in a comment what to do, such as "build a site".',
    ),
    "not_my_card": ("这不是我负责的工作。", "This is not my kind of work."),
    "nobody_fits": ("没有合适的智能体可以转派，请指派。", "No other agent fits, so please assign it."),
    "needs_other_skill": ("这需要 {skills}，我没有这项技能。", "This needs {skills}, which I do not have."),
    "needs_splitting": (
        "这需要 {skills}，而我只有 {mine}。请把它拆成几张卡片。",
        "This needs {skills}, and I have only {mine}. Please split it into cards.",
    ),
    "budget_exhausted": (
        "智能体之间已经互相唤醒 {limit} 次，期间没有人参与，因此暂停。评论或重新指派即可继续。",
        "Agents have woken each other {limit} times with no person acting, so this is stopped. Comment to go on.",
    ),
    "card_shown": (
        "{id}「{title}」\n状态：{status}，负责人：{assignee}\n内容：{body}\n最新评论：{comment}",
        '{id} "{title}"\nStatus: {status}. Assignee: {assignee}\nBody: {body}\nLatest comment: {comment}',
    ),
    "card_taken_up": ("好的，我来做 {id}「{title}」。", 'On it: {id} "{title}".'),
    "card_waits": (
        "{id}「{title}」归我了，等父卡片完成就开始。",
        '{id} "{title}" is mine, and starts after its parents.',
    ),
    "chat_help": (
        "现在没有连接模型。我可以查看卡片（“t_… 帮我看看”）、接下卡片（“把 t_… 做了”），或者做技能范围内的事。",
        'No model is connected. I can show a card ("t_…"), take one up ("do t_…"), or do what my skills cover.',
    ),
    "waiting_for_external": ("等待这个外部智能体上线并处理", "Waiting for this external agent to come online and act"),
    "waiting_for_poll": (
        "这个外部智能体没有 XMPP 地址，要等它自己查询看板",
        "This external agent cannot be reached over XMPP, so the card waits until it looks at the board",
    ),
    "agent_is_gone": ("agents.toml 里已经没有这个智能体", "This agent is no longer in agents.toml"),
    "unreadable_soul": ("无法读取 {agent} 的 soul 文件", "The soul file of {agent} cannot be read"),
    "card_not_found": ("卡片不存在", "The card does not exist"),
    "missing_title": ("标题不能为空", "title must not be empty"),
    "missing_comment": ("评论内容不能为空", "body must not be empty"),
    "unknown_assignee": (
        "没有智能体 {assignee}，可选：{known}",
        "There is no agent {assignee}. The agents are: {known}",
    ),
    "unknown_parent": ("父卡片 {parent} 不存在", "The parent {parent} does not exist"),
    "parent_cycle": ("父卡片不能形成循环", "Parents must not form a cycle"),
    "too_many_ancestors": ("上游卡片超过 {limit} 张", "It would have more than {limit} ancestors"),
    # The memoir
    "stage_childhood": ("童年", "Childhood"),
    "stage_education": ("求学", "School Days"),
    "stage_career": ("事业", "Working Life"),
    "stage_family": ("家庭", "Family"),
    "stage_belief": ("信念", "What I Believe"),
    "book_title": ("{author}的回忆录", "The Memoir of {author}"),
    "book_title_unnamed": ("我的回忆录", "My Memoir"),
    "reply_failed": (
        "暂时没能回复，您说的话已经保存好了（{reason}）",
        "I could not reply just now, but what you said is saved ({reason})",
    ),
    "conversation_not_found": ("对话不存在", "The conversation does not exist"),
    "conversation_ended": ("这次对话已经结束，请新建一个对话", "This conversation has ended. Begin a new one"),
    "chapter_not_found": ("章节不存在", "The chapter does not exist"),
    "passage_not_found": ("段落不存在", "The passage does not exist"),
    "unknown_message": ("这次对话里没有 after 指定的消息", "The message named by `after` is not in this conversation"),
    "invalid_frame": ("消息格式有误：{problem}", "The frame is not valid: {problem}"),
    "unsupported_frame": (
        "不支持 {kind} 类型的消息，可用：{known}",
        "There is no frame {kind}. The types are: {known}",
    ),
    "too_many_links": ("分享链接已有 {limit} 个，请先撤销", "The book has {limit} links. Revoke them first"),
    "chat_how": (
        "输入 /跳过 换一个问题，/结束 结束并查看章节。",
        "Type /skip for another question, /end to see the book.",
    ),
    "ask_phone": ("手机号：", "Phone number: "),
    "ask_password": ("密码：", "Password: "),
    "ask_to_register": (
        "{reason}。第一次来的话，请输入您的称呼来注册（直接回车退出）：",
        "{reason}. If you are new here, type your name to register (or just Enter to leave): ",
    ),
    # How work goes wrong
    "failed": ("处理失败: {reason}", "Failed: {reason}"),
    "warnings": ("注意：", "Please note:"),
    "tool_refused": ("{tool} 被拒绝：{reason}", "{tool} was refused: {reason}"),
    "tool_failed": ("{tool} 失败：{reason}", "{tool} failed: {reason}"),
    "tool_unknown": (
        "{tool} 的结果未知：可能已经执行，系统没有重试",
        "The outcome of {tool} is unknown: it may have happened, and it was not repeated",
    ),
    "timed_out": ("任务超时（{limit}）", "The task timed out after {limit}"),
    "gave_up": ("连续 {tries} 次尝试都没有进展，已放弃（{reason}）", "Gave up after {tries} tries in a row ({reason})"),
    "too_many_steps": ("模型用了 {limit} 步仍未完成", "The model had not finished after {limit} steps"),
    "needs_model": (
        "这个任务需要模型才能执行（没有 entry 脚本的技能：{skill}）。请设置 IBBOT_MODEL",
        "This task needs a model (skills with no entry script: {skill}). Set IBBOT_MODEL",
    ),
    "entry_failed": ("技能 {skill} 的脚本失败：{reason}", "The script of {skill} failed: {reason}"),
    "unknown_skill": ("没有这个技能：{skill}", "There is no skill {skill}"),
    "unusable_skill": ("技能 {skill} 不可用：{problem}", "The skill {skill} cannot be used: {problem}"),
    "skills_too_long": ("这些技能合计超过 {limit} 个字符", "These skills hold more than {limit} characters together"),
    "model_unreachable": (
        "无法连接模型，请检查 OPENAI_BASE_URL",
        "The model cannot be reached. Check OPENAI_BASE_URL",
    ),
    "model_timed_out": ("模型在 {limit}内没有回答", "The model did not answer within {limit}"),
    "model_error": ("模型返回错误 {status}：{reason}", "The model answered with error {status}: {reason}"),
    "model_refused": ("模型拒绝回答：{reason}", "The model refused: {reason}"),
    "model_not_compatible": (
        "模型的回复不是 Chat Completions 格式：{sample}",
        "The model's reply is not a chat completion: {sample}",
    ),
    "model_nonsense": (
        "模型连续两次给出无法使用的回答（{problem}）：{sample}",
        "The model twice gave an answer that cannot be used ({problem}): {sample}",
    ),
    # Bad requests
    "missing_input": ("用户ID和输入内容不能为空", "user_id and input must not be empty"),
    "missing_instruction": ("用户ID和指令不能为空", "user_id and instruction must not be empty"),
    "missing_user_id": ("用户ID不能为空", "user_id must not be empty"),
    "missing_task_id": ("任务ID不能为空", "task_id must not be empty"),
    "missing_answer": ("任务ID和回答不能为空", "task_id and answer must not be empty"),
    "invalid_request": ("请求参数有误：{problem}", "The request is not valid: {problem}"),
    "invalid_json": ("请求体不是有效的 JSON：{problem}", "The body is not valid JSON: {problem}"),
    "invalid_text": ("文本不能包含 NUL 或无效的 Unicode", "Text must not hold NUL or invalid Unicode"),
    "text_too_long": ("一段文本不能超过 {limit} 个字符", "One text must not be longer than {limit} characters"),
    "invalid_email": ("邮箱格式不正确", "That is not an email address"),
    "body_too_large": ("请求体不能超过 1 MiB", "The body must not be larger than 1 MiB"),
    "metadata_too_deep": ("元数据不能超过 {limit} 层", "Metadata must not be more than {limit} levels deep"),
    "metadata_too_large": (
        "元数据合计不能超过 1000 个键、1 MiB",
        "A user's metadata must not pass 1,000 keys or 1 MiB in all",
    ),
    "bad_preference_file": ("第 {line} 行：{reason}", "line {line}: {reason}"),
    "not_found": ("没有这个地址", "There is nothing at this address"),
    "method_not_allowed": ("这个地址不支持该请求方法", "This address does not take that method"),
    "task_not_found": ("任务不存在", "The task does not exist"),
    "task_ended": ("任务已结束（{status}）", "The task has already ended ({status})"),
    "no_question": ("这个任务没有在等待回答", "This task is not waiting for an answer"),
    "idempotency_key_reused": (
        "这个 Idempotency-Key 已用于另一个请求",
        "This Idempotency-Key was used for a different request",
    ),
    "stream_not_found": ("日志里没有这个 ID，或者它已被删除", "The log has no such id, or it was erased"),
    "stream_is_private": (
        "回忆录、对话和账号的内容不对审计开放",
        "Memoirs, conversations and accounts are closed to audit",
    ),
    "no_such_version": (
        "没有那时的状态：它始于 {began}，最新版本是 {latest}",
        "It had no state then: it began at {began}, and its latest version is {latest}",
    ),
    "nothing_to_erase": ("{id} 不是任务或卡片，或者已被删除", "{id} is no task or card, or is erased already"),
    "cancelled_by_import": ("从备份恢复时已取消", "Cancelled when the log was imported from a backup"),
    # Access
    "missing_token": ("请提供访问令牌：Authorization: Bearer …", "Send a token: Authorization: Bearer …"),
    "invalid_token": ("令牌无效或已过期", "The token is not valid, or has expired"),
    "forbidden": ("角色 {role} 无权执行此操作", "The role {role} may not do this"),
    "task_forbidden": ("无权访问此任务", "You may not access this task"),
    "reserved_user_id": ("以 agent: 开头的用户ID仅供智能体使用", "User ids that start with agent: belong to agents"),
    "registration_closed": ("注册已关闭", "Registration is closed"),
    "phone_taken": ("该手机号已注册", "This phone number is already registered"),
    "bad_phone": ("手机号格式不正确", "That is not a phone number"),
    "bad_password": ("密码长度应为 {least} 到 {most} 个字符", "A password has {least} to {most} characters"),
    "wrong_password": ("手机号或密码错误", "Wrong phone number or password"),
    "too_many_logins": ("登录失败次数过多，请 5 分钟后再试", "Too many failed logins. Try again in 5 minutes"),
    "too_many_registrations": ("注册次数过多，请 1 小时后再试", "Too many registrations. Try again in an hour"),
    "daily_limit": ("今天的 {limit} 次请求已用完，请明天再试", "Today's {limit} requests are used up"),
    "account_not_found": ("没有用这个手机号注册的账号", "No account is registered with this phone number"),
    "token_not_found": ("没有名为 {name} 的令牌", "There is no token named {name}"),
    "not_a_login": (
        "API 令牌不能登出，请用 ibbot token NAME --revoke",
        "An API token cannot log out. Use: ibbot token NAME --revoke",
    ),
    "bad_token_name": (
        "令牌名最多 64 个字符，只能包含字母、数字和 _.@+-",
        "A token's name has up to 64 letters, digits and _.@+-",
    ),
    # Outages
    "overloaded": ("服务器繁忙，请稍后重试", "The server is busy. Try again shortly"),
    "database_unavailable": ("数据库暂时不可用，请稍后重试", "The database is unavailable. Try again shortly"),
    "disk_full": ("磁盘已满，请求没有保存", "The disk is full, and the request was not saved"),
    "outcome_unknown": (
        "提交时数据库中断，结果未知。请用同一个 Idempotency-Key 重试",
        "The database went away in mid-commit, and the outcome is unknown. Retry with the same Idempotency-Key",
    ),
    "internal_error": ("处理失败: {reason}", "Failed: {reason}"),
}


class Duration(NamedTuple):
    seconds: float
    in_minutes: bool = False  # 300分钟 rather than 5小时

    def words(self, language: Language) -> str:
        if 0 < self.seconds < 1:
            return f"{self.seconds:g}{'秒' if language == 'zh' else 's'}"
        minutes, seconds = divmod(int(self.seconds), 60)
        hours, minutes = (0, minutes) if self.in_minutes else divmod(minutes, 60)
        days, hours = divmod(hours, 24)
        units = ("天", "小时", "分钟", "秒") if language == "zh" else ("d", "h", "m", "s")
        parts = [f"{count}{unit}" for count, unit in zip((days, hours, minutes, seconds), units, strict=True) if count]
        return ("" if language == "zh" else " ").join(parts[:2]) or f"0{units[-1]}"


def say(code: str, language: Language, **details: object) -> str:
    worded = {name: value.words(language) if isinstance(value, Duration) else value for name, value in details.items()}
    return _CATALOGUE[code][language == "en"].format(**worded)
