# Completes gpuerg in fish, by asking it.

function __gpuerg_complete
    set -l words (commandline -opc)
    set -l token (commandline -ct)
    set -l program (string replace -r '^~' $HOME -- $words[1])
    command -q $program; or return
    set -l answer (command $program --complete $words[2..] "$token" 2>/dev/null)
    switch "$answer[1]"
        case words
            set -l option (string match -r -- '^--[^=]*=' "$token")
            string join \n -- "$option"$answer[2..]
        case 'program *'
            set -l first (math (string split ' ' -- $answer[1])[2] + 3)
            set -l line (string escape -- $words[$first..]) "$token"
            complete --do-complete="$line"
        case '*'
            # The arguments of a command that fish does not know are files.
            complete --do-complete="__gpuerg_files $token"
    end
end

complete -c gpuerg -f -a '(__gpuerg_complete)'
