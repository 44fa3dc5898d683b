#compdef gpuerg

local -a answer
answer=(${(f)"$(command ${${(Q)words[1]}/#\~/$HOME} --complete "${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
case $answer[1] in
  words)
    compset -P '--[^=]#='
    answer=(${${${${answer[2,-1]}//:/\\:}%$'\t'}/$'\t'/:})
    _describe word answer
    ;;
  program*)
    compset -n $(( ${answer[1]#* } + 3 ))
    _normal
    ;;
  *)
    compset -P '--[^=]#='
    _files
    ;;
esac
