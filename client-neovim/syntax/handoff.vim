if exists('b:current_syntax')
  finish
endif

" A sheet's header and a form's footer. In a note, # is text.
syntax region handoffComment start=/\%^#\|^# ─/ end=/^#\@!/
syntax match handoffPending /\c^\(pending\|p\)\ze\s*\[/ nextgroup=handoffId skipwhite
syntax match handoffAccept /\c^\(accept\|a\)\ze\s*\[/ nextgroup=handoffId skipwhite
syntax match handoffReject /\c^\(reject\|r\)\ze\s*\[/ nextgroup=handoffId skipwhite
syntax match handoffEdit /\c^\(edit\|e\)\ze\s*\[/ nextgroup=handoffId skipwhite
syntax match handoffId /\[[^]]*\]/ contained nextgroup=handoffTitle
syntax match handoffTitle /.*/ contained
syntax match handoffNote /\c^note\s*[:：]/

highlight default link handoffComment Comment
highlight default link handoffPending DiagnosticWarn
highlight default link handoffAccept DiagnosticOk
highlight default link handoffReject DiagnosticError
highlight default link handoffEdit DiagnosticInfo
highlight default link handoffId Comment
highlight default link handoffTitle Title
highlight default link handoffNote Comment

let b:current_syntax = 'handoff'
