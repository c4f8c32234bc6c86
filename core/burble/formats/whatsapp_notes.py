"""What WhatsApp on Android writes in a person's name, with nothing to tell it from speech."""

# Deleted messages, missed calls and live locations, language by language.
_NOTES = """
This message was deleted|You deleted this message|Missed voice call|Missed video call
live location shared|Waiting for this message|Waiting for this message. This may take a while
image omitted|video omitted|audio omitted|sticker omitted|GIF omitted|document omitted
Contact card omitted|location shared
Diese Nachricht wurde gelöscht|Du hast diese Nachricht gelöscht|Verpasster Sprachanruf
Verpasster Videoanruf|Live-Standort wird geteilt|Live-Standort geteilt
Se eliminó este mensaje|Este mensaje fue eliminado|Eliminaste este mensaje|Llamada perdida
Llamada de voz perdida|Videollamada perdida|ubicación en tiempo real compartida
Ce message a été supprimé|Vous avez supprimé ce message|Appel vocal manqué|Appel vidéo manqué
localisation en direct partagée|position en direct partagée
Mensagem apagada|Essa mensagem foi apagada|Esta mensagem foi apagada|Você apagou essa mensagem
Você apagou esta mensagem|Chamada de voz perdida|Chamada de vídeo perdida|Ligação de voz perdida
localização em tempo real compartilhada
Questo messaggio è stato eliminato|Hai eliminato questo messaggio|Chiamata vocale persa
Videochiamata persa|posizione in tempo reale condivisa
Dit bericht is verwijderd|U hebt dit bericht verwijderd|Je hebt dit bericht verwijderd
Gemiste spraakoproep|Gemiste video-oproep|live locatie gedeeld
Ta wiadomość została usunięta|Usunięto tę wiadomość|Nieodebrane połączenie głosowe
Nieodebrane połączenie wideo
Данное сообщение удалено|Это сообщение удалено|Вы удалили данное сообщение|Пропущенный аудиозвонок
Пропущенный видеозвонок|Пропущенный голосовой вызов
Це повідомлення видалено|Ви видалили це повідомлення
Bu mesaj silindi|Bu mesajı sildiniz|Cevapsız sesli arama|Cevapsız görüntülü arama
Pesan ini dihapus|Pesan ini telah dihapus|Anda menghapus pesan ini|Panggilan suara tak terjawab
Panggilan video tak terjawab
تم حذف هذه الرسالة|لقد حذفت هذه الرسالة|مكالمة صوتية فائتة|مكالمة فيديو فائتة
הודעה זו נמחקה|מחקת את ההודעה הזו
此消息已被删除|此訊息已刪除|未接语音通话|未接视频通话|未接語音通話|未接視訊通話
このメッセージは削除されました|不在着信|이 메시지는 삭제되었습니다|부재중 음성통화|부재중 영상통화
"""
NOTES = frozenset(_NOTES.strip().casefold().replace("\n", "|").split("|"))
