--- The plugin's own text, in Simplified and Traditional Chinese. The server translates all that it sends.
-- stylua: ignore
return {
  ["Accept this item"] = { "接受此条目", "接受此項目" },
  ["Reject this item"] = { "拒绝此条目", "拒絕此項目" },
  ["Accept all"] = { "全部接受", "全部接受" },
  ["Reject all"] = { "全部拒绝", "全部拒絕" },
  ["Submit"] = { "提交", "提交" },
  ["OK"] = { "确定", "確定" },

  ["<CR> opens a file, q closes"] = { "<CR> 打开文件，q 关闭", "<CR> 開啟檔案，q 關閉" },
  ["Compare this file"] = { "比较此文件", "比較此檔案" },
  ["Close"] = { "关闭", "關閉" },

  ["<CR> open  . actions  K details  q close"] = { "<CR> 打开  . 操作  K 详情  q 关闭", "<CR> 開啟  . 動作  K 詳情  q 關閉" },
  ["Open"] = { "打开", "開啟" },
  ["Expand or collapse"] = { "展开或折叠", "展開或摺疊" },
  ["Choose an action"] = { "选择操作", "選擇動作" },
  ["Details"] = { "详情", "詳情" },
  ["Filter"] = { "筛选", "篩選" },
  ["Accept"] = { "接受", "接受" },
  ["Reject"] = { "拒绝", "拒絕" },
  ["Edit"] = { "编辑", "編輯" },
  ["Defer"] = { "暂缓", "暫緩" },
  ["Undo the verdict"] = { "撤销决定", "復原決定" },
  ["Copy the command"] = { "复制命令", "複製命令" },
  ["Mark as viewed, or not"] = { "标记为已查看或未查看", "標示為已檢視或未檢視" },
  ["Pin or unpin"] = { "固定或取消固定", "釘選或取消釘選" },
  ["Show diff"] = { "显示差异", "顯示差異" },

  ["Handoff Review keeps stopping. See :checkhealth handoff"] = {
    "Handoff Review 反复停止。请查看 :checkhealth handoff",
    "Handoff Review 反覆停止。請查看 :checkhealth handoff",
  },
  ["Handoff Review isn't running. See :checkhealth handoff"] = {
    "Handoff Review 未在运行。请查看 :checkhealth handoff",
    "Handoff Review 未在執行。請查看 :checkhealth handoff",
  },

  ["The plugin"] = { "插件", "外掛" },
  ["Neovim 0.11 or later is needed."] = { "需要 Neovim 0.11 或更高版本。", "需要 Neovim 0.11 或更新版本。" },
  ["`%s` isn't a program here."] = { "`%s` 在这里不是可执行程序。", "`%s` 在這裡不是可執行程式。" },
  ["Install Handoff Review as its README says, then run `handoff setup`."] = {
    "请按 README 安装 Handoff Review，然后运行 `handoff setup`。",
    "請依 README 安裝 Handoff Review，然後執行 `handoff setup`。",
  },
  ["Or name it: %s"] = { "或指定它的位置：%s", "或指定它的位置：%s" },
  ["Program: %s"] = { "程序：%s", "程式：%s" },
  ["Connected to version %s"] = { "已连接，版本 %s", "已連線，版本 %s" },
  ["Not connected."] = { "未连接。", "未連線。" },
  ["Run :Handoff restart"] = { "请运行 :Handoff restart", "請執行 :Handoff restart" },
  ["Read %s"] = { "请查看 %s", "請查看 %s" },
  ["`handoff doctor` gave no report: %s"] = { "`handoff doctor` 没有给出报告：%s", "`handoff doctor` 沒有給出報告：%s" },
  ["Run it in a terminal."] = { "请在终端中运行它。", "請在終端機中執行它。" },
}
